"""Simulated data, and the size, power and coverage of a procedure with their Monte Carlo error."""

from .._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
