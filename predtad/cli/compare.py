"""Find the boundaries that samples gain and lose against a normal one.

predtad compare changes normal=normal.bed tumour=tumour.bed --assembly=hg19
predtad compare changes normal=normal.bed tumour_prediction
predtad compare changes normal tumour --sheet=samples.tsv --assembly=hg19

Each sample is a list of boundaries or domains from Hi-C, a sample of --sheet, or an output
folder of `predtad predict`. Where one has only ChIP-seq, each change gets a probability.
"""

from absl import flags

from predtad.cli._flags import annotation_of, define_model_flags

FLAGS = flags.FlagValues()
define_model_flags(FLAGS, needs_assembly=False)
flags.DEFINE_string(
    "blacklist", None, "A BED of regions that are not assessable.", flag_values=FLAGS
)
flags.DEFINE_enum(
    "label_format",
    "auto",
    ["auto", "boundaries", "domains"],
    "What the lists hold.",
    flag_values=FLAGS,
)
flags.DEFINE_integer(
    "seed",
    0,
    "Seeds the report's tests; the changes do not depend on it.",
    lower_bound=0,
    flag_values=FLAGS,
)


def main(out_dir: str, normal: str, other: str, *more: str) -> None:
    from predtad.workflows.changes import compare_files, find_samples

    compare_files(
        out_dir,
        FLAGS.assembly,
        find_samples([normal, other, *more], FLAGS.sheet),
        model=FLAGS.model,
        gaps=FLAGS.gaps,
        annotation=annotation_of(FLAGS),
        blacklist=FLAGS.blacklist,
        label_format=FLAGS.label_format,
        skip_unknown=FLAGS.skip_unknown,
        seed=FLAGS.seed,
    )
