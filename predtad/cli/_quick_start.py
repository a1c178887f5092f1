"""For verbs that only predict."""

import importlib
import sys


def import_lightgbm_alone() -> None:
    """LightGBM loads scikit-learn if it can, for classes that we never use: a second and 60 MB."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("lightgbm")
        finally:
            del sys.modules["sklearn"]
