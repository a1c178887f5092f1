"""`predtad pipeline`, as a script for launchers that want one.

python launch/pipeline.py --config=configs/demo.py --workdir=runs/demo
"""

import sys

from hicarn_jax.common.verbs import run_verb
from predtad.cli import pipeline

if __name__ == "__main__":
    sys.exit(run_verb("pipeline.py", pipeline, sys.argv[1:]))
