"""Predict domain boundaries from ChIP-seq; CTCF peaks are enough.

predtad predict out --assembly=hg19 --tracks=CTCF=ctcf.narrowPeak.gz,RAD21=rad21.bed

Writes report.html and boundaries.tsv, which say why; and boundaries.bed, the finer
sites.bed and probability.bedGraph, which open in IGV.
"""

from absl import flags

from hicarn_jax.common.tracks.flags import define_tracks
from predtad.cli._flags import annotation_of, define_model_flags
from predtad.cli._quick_start import import_lightgbm_alone

FLAGS = flags.FlagValues()
define_tracks(FLAGS)
flags.DEFINE_string(
    "sample",
    "",
    "The sample's name, if not OUT_DIR's; in a sheet, the one to take.",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "chain", None, "A chain file that lifts the peaks to --assembly.", flag_values=FLAGS
)
flags.DEFINE_multi_string(
    "locus",
    [],
    "A place to draw in the report: chr10:43M-44.5M or, with --genes, a gene. May be repeated.",
    flag_values=FLAGS,
)
define_model_flags(FLAGS)


def main(out_dir: str) -> None:
    import_lightgbm_alone()
    from predtad.inputs.track_files import gather_tracks
    from predtad.workflows.predict import predict_files

    predict_files(
        out_dir,
        FLAGS.assembly,
        gather_tracks(FLAGS.tracks, sheet=FLAGS.sheet, sample=FLAGS.sample, chain=FLAGS.chain),
        name=FLAGS.sample,
        model=FLAGS.model,
        gaps=FLAGS.gaps,
        annotation=annotation_of(FLAGS),
        skip_unknown=FLAGS.skip_unknown,
        locus=FLAGS.locus,
    )
