"""Permutation tests of predictive performance, and inference after model selection.

The names below load on first use, so ``import coursekit`` is quick. ``__init__.pyi`` lists them.
"""

from ._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
