"""The `predtad` section of a config."""

from ml_collections import ConfigDict

from hicarn_jax.common.configs import overlay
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
    """For a data folder that holds the line's peaks and labels, and annotation, as named here."""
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
    return overlay(default_config().predtad, config.predtad, "predtad.")


def settings_of(config: ConfigDict) -> Settings:
    section = checked_section(config)
    values = {field: section[field] for field in _SETTINGS_FIELDS}
    values["test_chroms"] = tuple(map(str, section.test_chroms))
    return Settings(seed=config.get("seed", 0), **values)
