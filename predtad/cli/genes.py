"""Rank the genes near boundary changes, with expression, pathways and survival.

predtad genes changes out --genes=genes.gtf.gz --expression=deseq2.csv \\
    --contrast=tumour_vs_normal --gene_sets=reactome.gmt --locus=RET

COMPARISON_DIR is the output of `predtad compare`.
"""

from absl import flags

from hicarn_jax.common.lengths import define_length

FLAGS = flags.FlagValues()
flags.DEFINE_string("genes", None, "A GTF, a refFlat or a table.", required=True, flag_values=FLAGS)
_OPTIONAL = {
    "expression": "Differential expression from DESeq2, edgeR or limma.",
    "contrast": "That table's direction, as A_vs_B: positive fold changes are higher in A.",
    "gene_list": "Genes of interest, to mark.",
    "gene_sets": "Pathways, as a GMT.",
    "patients": "A table with one row for each patient.",
    "survival_column": "The column of --patients to test, such as a gene's expression.",
    "time_column": "Its column of follow-up times, if not named time.",
    "event_column": "Its column of events (1) and censoring (0), if not named event.",
}
for _name, _text in _OPTIONAL.items():
    flags.DEFINE_string(_name, "", _text, flag_values=FLAGS)
flags.DEFINE_multi_string(
    "locus", [], "A gene, or chrom:start-end, to draw. May be repeated.", flag_values=FLAGS
)
define_length(FLAGS, "window", "1M", "How far from a change to look.")
flags.DEFINE_bool(
    "uncertain",
    False,
    "Also take the uncertain changes, most of which are none.",
    flag_values=FLAGS,
)
flags.DEFINE_float("max_p", 0.05, "Changed genes have a smaller p.", flag_values=FLAGS)
flags.DEFINE_float(
    "min_log2_fold", 1.0, "Changed genes have a larger log2 fold change.", flag_values=FLAGS
)
flags.DEFINE_bool(
    "raw_p", False, "Use raw p-values, as the paper did, not adjusted ones.", flag_values=FLAGS
)
flags.DEFINE_integer(
    "permutations", 2000, "Shuffles of the boundaries.", upper_bound=20_000, flag_values=FLAGS
)
flags.DEFINE_integer("seed", 0, "Seeds the shuffles.", lower_bound=0, flag_values=FLAGS)


def main(comparison_dir: str, out_dir: str) -> None:
    from predtad.genes.expression import Cutoffs
    from predtad.workflows.genes import GeneInputs, report_genes

    report_genes(
        comparison_dir,
        out_dir,
        GeneInputs(FLAGS.genes, **{name: getattr(FLAGS, name) for name in _OPTIONAL}),
        cutoffs=Cutoffs(FLAGS.max_p, FLAGS.min_log2_fold, adjusted=not FLAGS.raw_p),
        window=FLAGS.window,
        uncertain=FLAGS.uncertain,
        loci=FLAGS.locus,
        permutations=FLAGS.permutations,
        seed=FLAGS.seed,
    )
