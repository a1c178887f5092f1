"""Times two scores against other packages, on three simulated chromosomes.

    python -m benchmarks.analysis_speed PEERS_PYTHON

PEERS_PYTHON is the interpreter of an environment with hicrep and cooltools, which the product
itself never imports.
"""

import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hicarn_jax
from benchmarks.common import show
from benchmarks.measure import measure
from hicarn_jax.analysis import call_tads
from hicarn_jax.contacts.balance import balance
from hicarn_jax.evaluation.reproducibility import scc
from hicarn_jax.io.cool_writer import annotate_cool

_MEGABASES = (64, 47, 51)
# Each is timed from the opened file to the result, without its imports.
_PEER_SCRIPT = """
import json, time
import cooler, cooltools, hicrep, pandas
deep, shallow = (cooler.Cooler(name) for name in ("deep.cool", "shallow.cool"))
chroms = deep.chromnames
start = time.perf_counter()
scores = hicrep.hicrepSCC(deep, shallow, 20, 2_000_000, False, chroms)
middle = time.perf_counter()
view = pandas.DataFrame({"chrom": chroms, "start": 0, "end": deep.chromsizes[chroms].values})
cooltools.insulation(shallow, [500_000], view_df=view.assign(name=chroms))
print(json.dumps([middle - start, time.perf_counter() - middle, list(scores)]))
"""


def main(peers_python: Path) -> None:
    # As dense as genomes of 400 and 100 M contacts.
    hicarn_jax.simulate("deep.cool", megabases=_MEGABASES, contacts=2e7, rates=False)
    hicarn_jax.downsample("deep.cool", "shallow.cool", ratio=4)
    annotate_cool(Path("shallow.cool"), "/", {}, balance(hicarn_jax.open_map("shallow.cool")), {})
    *theirs, their_scores = json.loads(measure(peers_python, "-c", _PEER_SCRIPT).printed)
    deep, shallow = map(hicarn_jax.open_map, ("deep.cool", "shallow.cool"))
    start = time.perf_counter()
    scores = [scc(deep.band(c, 201), shallow.band(c, 201), 20) for c in deep.bins.sizes]
    middle = time.perf_counter()
    call_tads("shallow.cool", method="insulation")
    ours = middle - start, time.perf_counter() - middle
    names = "SCC, hicrep", "Insulation, cooltools"
    rows = [
        {"Score": name, "Peer, s": peer, "Here, s": own, "Times as fast": peer / own}
        for name, peer, own in zip(names, theirs, ours, strict=True)
    ]
    show(f"On {sum(_MEGABASES)} Mb", rows)
    print(f"\nThe SCCs differ by {np.abs(np.subtract(scores, their_scores)).max():.1e} at most.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    python = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(python)
