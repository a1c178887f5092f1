"""The flags that `predict` and `compare` share."""

from absl import flags

from hicarn_jax.common.tracks.flags import define_motifs

_ANNOTATION = {
    "genes": "Genes (GTF, refFlat or a table), for a model that uses them.",
    "housekeeping": "A list of housekeeping genes.",
    "binding_sites": "A BED of binding sites, named by factor.",
}


def define_model_flags(values: flags.FlagValues, *, needs_assembly: bool = True) -> None:
    strings = {
        "model": "A workdir of `predtad train`, in place of the shipped model.",
        "sheet": "A table with the columns track and file, and optionally sample and chain.",
        "gaps": "The assembly's gap table, with which files of another build are told more surely.",
    }
    text = "hg19, hg38, mm10, mm39, or a file of chromosome sizes."
    text += "" if needs_assembly else " By default that of the predictions."
    flags.DEFINE_string("assembly", None, text, required=needs_assembly, flag_values=values)
    for name, text in (strings | _ANNOTATION).items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    define_motifs(values)
    text = "Leave out tracks that the model does not know, in place of refusing them."
    flags.DEFINE_bool("skip_unknown", False, text, flag_values=values)


def annotation_of(values: flags.FlagValues) -> dict[str, str]:
    return {
        name: getattr(values, name) for name in (*_ANNOTATION, "motifs") if getattr(values, name)
    }
