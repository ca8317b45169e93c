"""The course's data sets. All ship with the package; nothing is downloaded."""

from .._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
