"""A method is all that differs between models: its data, its loss, and its way through a band."""

from ml_collections import ConfigDict

from hicarn_jax.methods.base import Method


def build_method(config: ConfigDict) -> Method:
    if config.method == "multiscale":
        from hicarn_jax.methods.multiscale.method import MultiscaleMethod

        return MultiscaleMethod(config)
    from hicarn_jax.methods.hicarn.method import Hicarn1Method, Hicarn2Method

    return {"hicarn1": Hicarn1Method, "hicarn2": Hicarn2Method}[config.method](config)
