"""Audit yes/no decisions for bias across intersecting groups, and train models that remove it.

The public names are listed in ``__init__.pyi``, where editors and type checkers read them. Each is
loaded on first use, so that an audit never waits for scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
