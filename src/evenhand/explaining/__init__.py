"""Why a model decided as it did for one person, and what would change that."""

from evenhand.explaining.reasons import main_reasons

__all__ = ["main_reasons"]
