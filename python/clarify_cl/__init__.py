"""Clarify inside a Python process: `pytest --clarify`, and `%load_ext clarify_cl` in a notebook."""

from clarify_cl.notebook import load_ipython_extension

__all__ = ["load_ipython_extension"]
