"""Classifiers that reduce bias, all with one interface."""
