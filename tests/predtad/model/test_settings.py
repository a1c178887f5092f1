import pytest

import predtad
from hicarn_jax.common.errors import InputError


def test_aliases_become_main_names():
    settings = predtad.Settings(booster=(("eta", 0.1), ("n_estimators", 7), ("max_bin", 15)))
    expected = {"learning_rate": 0.1, "num_iterations": 7, "max_bin": 15}
    assert settings.booster_parameters() == expected


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"booster": (("learnign_rate", 1),)}, "Did you mean learning_rate"),
        ({"booster": (("eta", 1), ("learning_rate", 2))}, "learning_rate a second time"),
        ({"booster": (("num_trees", 5),), "trees": 9}, "num_iterations a second time"),
    ],
)
def test_what_lightgbm_would_pass_over_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        predtad.Settings(**fields)
