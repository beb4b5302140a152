"""Why a model decided as it did for one person, and what would change that."""
