"""The lessons' explorers and quizzes."""

from .._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
