"""A fitted model as plain data: an encoder and a few kinds of node. Nothing here imports scikit-learn."""

from evenhand.predictor.model import Predictor, predictor_of

__all__ = ["Predictor", "predictor_of"]
