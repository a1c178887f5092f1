"""Flags that several verbs share."""

from absl import flags

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import define_length


def define_resolution(flag_values: flags.FlagValues) -> None:
    define_length(
        flag_values,
        "resolution",
        None,
        "Bin size, as in 5000 or 5kb. By default the file's only map, or else 10kb. For a matrix "
        "or triplets that do not state their bin size, it is required.",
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


def define_chroms(
    flag_values: flags.FlagValues,
    text: str = "Only these, as in chr1,chr2; or the name of a text map's one chromosome.",
) -> None:
    flags.DEFINE_list("chroms", None, text, flag_values=flag_values)


def define_max_distance(
    flag_values: flags.FlagValues, text: str = "Use contacts closer than this. By default 2M."
) -> None:
    define_length(flag_values, "max_distance", None, text)


def define_scope(flag_values: flags.FlagValues) -> None:
    define_resolution(flag_values)
    define_chroms(flag_values)
    define_max_distance(flag_values)


def define_blacklist(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string("blacklist", None, "A BED of regions to leave out.", flag_values)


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
