"""Predict domain boundaries from ChIP-seq; CTCF peaks are enough.

predtad predict out --assembly=hg19 --tracks=CTCF=ctcf.narrowPeak.gz,RAD21=rad21.bed

Writes probability.bedGraph and boundaries.bed, which open in IGV.
"""

from absl import flags

from predtad.cli._flags import annotation_of, define_model_flags

FLAGS = flags.FlagValues()
flags.DEFINE_multi_string(
    "tracks", [], "NAME=FILE,... A name given twice has replicates.", flag_values=FLAGS
)
flags.DEFINE_string(
    "sample", "", "The sample's name; in a sheet, the one to take.", flag_values=FLAGS
)
flags.DEFINE_string(
    "chain", None, "A chain file that lifts the peaks to --assembly.", flag_values=FLAGS
)
define_model_flags(FLAGS)


def main(out_dir: str) -> None:
    from predtad.inputs.track_files import gather_tracks
    from predtad.model.prediction import predict_files

    words = [word for text in FLAGS.tracks for word in text.split(",") if word.strip()]
    predict_files(
        out_dir,
        FLAGS.assembly,
        gather_tracks(words, sheet=FLAGS.sheet, sample=FLAGS.sample, chain=FLAGS.chain),
        name=FLAGS.sample or "sample",
        model=FLAGS.model,
        gaps=FLAGS.gaps,
        annotation=annotation_of(FLAGS),
        skip_unknown=FLAGS.skip_unknown,
    )
