"""Ask what losing a site, or a rearrangement, would do to predicted boundaries.

predtad perturb out edits.bed --out=what-if --genes=genes.gtf.gz

Each row of EDITS is tried alone. Its fourth column is its action: remove (the peaks
in the interval), delete, invert or duplicate.
"""

from absl import flags

from predtad.cli._quick_start import import_lightgbm_alone

FLAGS = flags.FlagValues()
flags.DEFINE_string("out", None, "The folder for the tables.", required=True, flag_values=FLAGS)
flags.DEFINE_string(
    "action", None, "The action of every edit, in place of the fourth column.", flag_values=FLAGS
)
flags.DEFINE_string(
    "genes", None, "Lists the genes that would come to share a domain.", flag_values=FLAGS
)


def main(prediction: str, edits: str) -> None:
    import_lightgbm_alone()
    from predtad.workflows.perturb import perturb

    perturb(prediction, edits, action=FLAGS.action, genes=FLAGS.genes, out=FLAGS.out)
