"""Held-out evaluation: one method against its baseline, or all of them against each other."""
