"""Score a prediction against boundaries from Hi-C, beside a baseline with no model.

predtad evaluate out domains.bed --chroms=1,8,19

The baseline makes as many calls, at the strongest clusters of CTCF and RAD21 peaks.
The shipped model never saw chromosomes 1, 8 and 19 of any cell line.
"""

from absl import flags

FLAGS = flags.FlagValues()
flags.DEFINE_list("chroms", [], "Score only these chromosomes.", flag_values=FLAGS)
flags.DEFINE_enum(
    "label_format",
    "auto",
    ["auto", "boundaries", "domains"],
    "What the rows of LABELS are.",
    flag_values=FLAGS,
)
flags.DEFINE_string("out", None, "Also write the table to this .tsv file.", flag_values=FLAGS)


def main(prediction: str, labels: str) -> None:
    from predtad.workflows.evaluate import evaluate

    table = evaluate(
        prediction, labels, chroms=FLAGS.chroms, label_format=FLAGS.label_format, out=FLAGS.out
    )
    counts = {name: table[name].astype("string").fillna("") for name in ("calls", "true")}
    print(table.assign(**counts).to_string(index=False, float_format="%.3f", na_rep=""))
