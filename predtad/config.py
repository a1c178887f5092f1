"""The `predtad` section of a config."""

import difflib

from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from predtad.model.settings import Settings

ANNOTATION_FIELDS = ("genes", "housekeeping", "binding_sites", "motifs")
_SETTINGS_FIELDS = ("feature_set", "split", "test_chroms", "folds", "trees", "epochs", "top_refits")


def default_config() -> ConfigDict:
    """Paths are relative to `data_dir`, and an empty one means that there is no such file."""
    config = ConfigDict()
    config.data_dir = "."
    config.seed = 0
    section = config.predtad = ConfigDict()
    section.assembly = ""  # A build's name, or a file of chromosome sizes.
    section.gaps = ""
    section.sample = ""  # Its name; in a sheet of several, the one to train on.
    section.tracks = ()  # Each "NAME=FILE", or a pattern of files named after their tracks.
    section.sheet = ""
    section.chain = ""
    section.labels = ""
    section.label_format = "auto"
    for field in ANNOTATION_FIELDS:
        section[field] = ""
    for field in _SETTINGS_FIELDS:
        section[field] = getattr(Settings, field)
    return config


def cell_line_config(name: str, *, labels: str) -> ConfigDict:
    """For a data folder laid out as docs/predtad-accuracy.md describes."""
    config = default_config()
    section = config.predtad
    section.assembly = "hg19"
    section.sample = name
    section.tracks = (f"epigenome/{name}/peaks/*Peak.gz",)
    section.labels = f"epigenome/{name}/{labels}"
    section.gaps = "epigenome/annotation/hg19.gap.tsv.gz"
    section.genes = "epigenome/annotation/hg19.genes.ensembl.tsv.gz"
    section.housekeeping = "epigenome/annotation/housekeeping.eisenberg.tsv.gz"
    section.binding_sites = "epigenome/annotation/hg19.tfbs_seven_factors.bed.gz"
    section.motifs = "epigenome/annotation/hg19.ctcf_motifs.bed.gz"
    return config


def checked_section(config: ConfigDict) -> ConfigDict:
    """The section over its defaults, with a mistyped field refused."""
    if "predtad" not in config:
        raise InputError("the config has no `predtad` section.")
    return over_defaults(config.predtad, default_config().predtad, "predtad.")


def over_defaults(given: ConfigDict, defaults: ConfigDict, prefix: str) -> ConfigDict:
    """Sets the `given` fields in `defaults`, which must have each of them, and returns it."""
    for field, value in given.items():
        if field not in defaults:
            close = difflib.get_close_matches(field, list(defaults), n=1)
            hint = f" Did you mean {prefix}{close[0]}?" if close else ""
            raise InputError(f"the config has no field {prefix}{field}.{hint}")
        if isinstance(value, ConfigDict) and isinstance(defaults[field], ConfigDict):
            over_defaults(value, defaults[field], f"{prefix}{field}.")
            continue
        try:
            defaults[field] = tuple(value) if isinstance(value, list) else value
        except TypeError as error:
            kind = defaults.get_type(field).__name__
            raise InputError(
                f"the config's {prefix}{field} takes a {kind}, not {value!r}."
            ) from error
    return defaults


def settings_of(config: ConfigDict) -> Settings:
    section = checked_section(config)
    values = {field: section[field] for field in _SETTINGS_FIELDS}
    values["test_chroms"] = tuple(map(str, section.test_chroms))
    return Settings(seed=config.get("seed", 0), **values)
