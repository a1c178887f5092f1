"""How far predicted changes can be trusted, as benchmarks/predtad_changes.py measured it."""

import json
from pathlib import Path

TRUST_FILE = Path(__file__).parent.parent / "pretrained" / "change_trust.json"


def trust_statement() -> str:
    trust = json.loads(TRUST_FILE.read_text(encoding="utf-8"))["held_out"]
    model, ctcf, chance = (trust[key] for key in ("predicted", "ctcf_difference", "chance"))
    return (
        "These changes are predicted from ChIP-seq: treat each as a lead to check, not a finding. "
        "For MCF7 against MCF10A, on chromosomes that the shipped model never saw, "
        f"{model['precision']:.0%} of its {model['calls']} predicted changes were changes in the "
        f"Hi-C (precision), and it found {model['recall']:.0%} of the {trust['true_changes']} "
        f"changes there (recall). As many calls made at random give {chance['precision']:.0%} and "
        f"{chance['recall']:.0%}, and by a plain difference in CTCF {ctcf['precision']:.0%} and "
        f"{ctcf['recall']:.0%}."
    )
