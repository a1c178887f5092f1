"""The flags that name tracks, for every verb that takes them."""

from absl import flags


def define_tracks(flag_values: flags.FlagValues, purpose: str = "") -> None:
    """--tracks, whose value goes as it is to a function's `tracks`."""
    text = "As in CTCF=ctcf.narrowPeak,RAD21=rad21.bed. A name given twice has replicates."
    flags.DEFINE_multi_string("tracks", [], f"{purpose} {text}".strip(), flag_values=flag_values)


def define_motifs(flag_values: flags.FlagValues) -> None:
    text = "A BED of CTCF motifs with their strands."
    flags.DEFINE_string("motifs", None, text, flag_values=flag_values)
