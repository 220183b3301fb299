"""Audit language models by controlled experiment.

The names in `__init__.pyi` are the public API. Everything in a submodule may change between
releases.
"""

import lazy_loader

# Loaded on first use, so that `paribus --help` imports none of the numerical stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
