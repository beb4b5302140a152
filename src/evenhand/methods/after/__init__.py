"""Methods that change how a model's scores become decisions, subgroup by subgroup."""
