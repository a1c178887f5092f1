"""How a model is trained."""

import dataclasses
from typing import Any

from hicarn_jax.common.errors import InputError

LEAK_WARNING = (
    "The random split leaks: each boundary spans 20 neighbouring bins, which fall on both sides "
    "of it. Its scores overstate accuracy on new data, and serve only to compare the paper's "
    "features with the paper's figures."
)


@dataclasses.dataclass(frozen=True)
class Settings:
    feature_set: str = "context"  # Or "paper".
    split: str = "chromosome"  # Or "random": the paper's 70/30 split of bins, which leaks.
    test_chroms: tuple[str, ...] = ("1", "8", "19")
    folds: int = 5  # 0 skips cross-validation, and with it the calibration.
    trees: int = 0  # 0 takes the feature set's own number.
    ctcf_trees: int = 0  # How many of the first trees use CTCF alone.
    epochs: int = 30  # Of the networks that join the `context` trees; 0 leaves them out.
    noise: float = 0.5  # The most that is added to a network's inputs, or taken off, in training.
    top_refits: bool = False  # Also fit the 5, 10 and 15 most important features.
    dropout: float = 0.25  # The share of rows in which random inputs are hidden.
    seed: int = 0
    booster: tuple[tuple[str, Any], ...] = ()  # LightGBM parameters to set otherwise.

    def __post_init__(self) -> None:
        checks = {
            "feature_set is context or paper": self.feature_set in ("context", "paper"),
            "split is chromosome or random": self.split in ("chromosome", "random"),
            "folds is 0, or 2 or more": self.folds == 0 or self.folds >= 2,
            "trees and epochs cannot be negative": min(self.trees, self.epochs) >= 0,
            "dropout lies above 0, and is at most 1": 0 < self.dropout <= 1,
            "seed lies between 0 and 2147483647": 0 <= self.seed < 2**31,
            "top_refits needs held-out chromosomes or folds": not self.top_refits
            or bool(self.folds or self.test_chroms),
        }
        for rule, holds in checks.items():
            if not holds:
                raise InputError(f"in the PredTAD settings, {rule}.")
