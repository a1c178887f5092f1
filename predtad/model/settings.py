"""How a model is trained."""

import dataclasses
import difflib
from typing import Any

from hicarn_jax.common.errors import InputError

LEAK_WARNING = (
    "The random split leaks: each boundary spans 20 neighbouring bins, which fall on both sides "
    "of it. Its scores overstate accuracy on new data, and serve only to compare the paper's "
    "features with the paper's figures."
)


@dataclasses.dataclass(frozen=True)
class Settings:
    """How a model is trained.

    Args:
        feature_set: "context", or "paper" for the features and trees of Chyr et al. 2021.
        split: "chromosome", or "random" for the paper's 70/30 split of bins, which leaks.
        test_chroms: Chromosomes that are scored and never trained on.
        folds: Of the cross-validation; 0 skips it, and with it the calibration.
        trees: How many; 0 takes the feature set's own number.
        ctcf_trees: How many of the first trees use CTCF alone.
        epochs: Of the networks that join the `context` trees; 0 leaves them out.
        noise: The most that is added to a network's inputs, or taken off, in training.
        top_refits: Also fit trees to the 5, 10 and 15 most important features.
        dropout: The share of rows in which random inputs are hidden.
        seed: Seeds every random choice.
        booster: Pairs of a LightGBM parameter, by any of its names, and the value to give it.
    """

    feature_set: str = "context"
    split: str = "chromosome"
    test_chroms: tuple[str, ...] = ("1", "8", "19")
    folds: int = 5
    trees: int = 0
    ctcf_trees: int = 0
    epochs: int = 30
    noise: float = 0.5
    top_refits: bool = False
    dropout: float = 0.25
    seed: int = 0
    booster: tuple[tuple[str, Any], ...] = ()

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
        self.booster_parameters()

    def booster_parameters(self) -> dict[str, Any]:
        """`trees` and `booster`, under LightGBM's main names.

        LightGBM passes over a name that it does not know, and an alias beside its main name.
        """
        parameters = {"num_iterations": self.trees} if self.trees else {}
        for name, value in dict(self.booster).items():
            main = _main_name(name)
            if parameters.setdefault(main, value) != value:
                raise InputError(
                    f"in the PredTAD settings, booster's {name} sets {main} a second time."
                )
        return parameters


def _main_name(name: str) -> str:
    # LightGBM's only list of its parameters. A copy here would fall behind its releases.
    from lightgbm.basic import _ConfigAliases

    aliases = _ConfigAliases._get_all_param_aliases()
    mains = {alias: main for main, names in aliases.items() for alias in names}
    if name not in mains:
        hint = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(name, mains, 1))
        raise InputError(f"in the PredTAD settings, LightGBM has no parameter {name}.{hint}")
    return mains[name]
