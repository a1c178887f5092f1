"""Flags that several verbs share."""

from absl import flags


def define_resolution(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_integer(
        "resolution",
        None,
        "Bin size in bp. By default the file's only map, or else 10000. For a matrix or triplets "
        "that do not state their bin size, it is required.",
        flag_values=flag_values,
    )


def define_model(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model",
        "multiscale",
        "multiscale, hicarn1, hicarn2, or a folder from `hicarn train` or `import-weights`.",
        flag_values=flag_values,
    )


def define_seed(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_integer("seed", 0, "The same seed gives the same result.", flag_values=flag_values)
