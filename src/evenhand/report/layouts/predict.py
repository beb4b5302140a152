"""The summary of decisions that were written to a file."""

from evenhand.report.document import Document
from evenhand.scoring import PredictResult


def layout(result: PredictResult) -> Document:
    return Document("Decisions", result.favourable_in_words, result.finding, notes=result.notes)
