"""The course's figures: a result goes in, and the Axes it was drawn on comes out."""

from .._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
