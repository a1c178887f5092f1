"""Flags that several verbs share."""

from absl import flags

from hicarn_jax.common.errors import InputError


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


def define_chroms(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_list(
        "chroms",
        None,
        "Only these, as in chr1,chr2; or the name of a text map's one chromosome.",
        flag_values=flag_values,
    )


def define_scope(flag_values: flags.FlagValues) -> None:
    define_resolution(flag_values)
    define_chroms(flag_values)
    flags.DEFINE_integer(
        "max_distance",
        None,
        "Use contacts closer than this, in bp. By default 2000000.",
        flag_values=flag_values,
    )


def define_out(flag_values: flags.FlagValues, text: str) -> None:
    flags.DEFINE_string("out", None, f"{text} Required.", flag_values=flag_values)


def define_labels(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_list(
        "labels", None, "A name for each map. By default its file's.", flag_values=flag_values
    )


def require(flag_values: flags.FlagValues, **examples: str) -> None:
    for name, example in examples.items():
        if not flag_values[name].value:
            raise InputError(f"--{name} is required, as in --{name}={example}.")
