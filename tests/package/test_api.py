"""The public names, against their docstrings and the reference page."""

import inspect
import re
import typing

import pytest

import hicarn_jax
import predtad
from hicarn_jax import analysis

PACKAGES = [hicarn_jax, analysis, predtad]
FUNCTIONS = [
    pytest.param(value, id=f"{package.__name__}.{name}")
    for package in PACKAGES
    for name in package.__all__
    if inspect.isfunction(value := getattr(package, name))
]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_reference_page_lists_exactly_the_public_names(package, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "reference" / "api.md").read_text()
    section = page.split(f"## `{package.__name__}`\n")[1].split("\n## ")[0]
    assert set(re.findall(r"`(\w+)`", section)) == set(package.__all__)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_arguments_and_result_are_documented(function):
    signature, text = inspect.signature(function), inspect.getdoc(function)
    arguments = text.partition("Args:")[2].partition("Returns:")[0]
    assert re.findall(r"^    \**(\w+):", arguments, re.MULTILINE) == list(signature.parameters)
    assert "Returns:" in text or signature.return_annotation is None


@pytest.mark.parametrize("function", FUNCTIONS)
def test_our_own_result_types_are_exported(function):
    result = inspect.signature(function).return_annotation
    exported = [getattr(package, name) for package in PACKAGES for name in package.__all__]
    for kind in (result, *typing.get_args(result)):
        if getattr(kind, "__module__", "").startswith(("hicarn_jax", "predtad")):
            assert kind in exported
