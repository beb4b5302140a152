"""Audit yes/no decisions for bias across intersecting groups, and train models that remove it."""
