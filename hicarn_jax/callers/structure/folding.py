"""3DMax (Oluwadare et al. 2018): the 3D path whose distances best fit a map's contacts."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator

import jax
import jax.numpy as jnp
import numpy as np
from scipy import linalg
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist

from hicarn_jax.common.ranks import pearson, spearman
from hicarn_jax.common.threads import limited_threads

ALPHAS = tuple(round(0.1 * step, 1) for step in range(1, 21))
FEWEST_BINS = 10

_SEARCH_STEPS = 30
_FINAL_STEPS = 300
_RANKED_PAIRS = 20_000
_SIZE_STEP = 64  # sizes are rounded up to this, so that like regions share a compilation
_BATCH_PAIRS = 1 << 21


@dataclasses.dataclass(frozen=True)
class Fold:
    """`points` has a row of x, y and z for each bin, which is NaN if the bin could not be placed.

    `fit` is the Spearman correlation of their distances with the contacts to the power -`alpha`.
    """

    points: np.ndarray
    alpha: float
    fit: float


@dataclasses.dataclass(frozen=True)
class _Problem:
    """The bins that contacts join into one body, padded to a standard number."""

    length: int
    placed: np.ndarray
    log_contacts: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "_Problem":
        known = (matrix > 0) & ~np.eye(len(matrix), dtype=bool)
        body = csgraph.connected_components(known, directed=False)[1]
        placed = np.flatnonzero(body == np.bincount(body).argmax())
        known, contacts = known[np.ix_(placed, placed)], matrix[np.ix_(placed, placed)]
        logs = np.log(np.where(known, contacts, 1), dtype=np.float32)
        logs -= logs[known].mean() if known.any() else 0
        padding = (0, -len(matrix) % _SIZE_STEP + len(matrix) - len(placed))
        return cls(len(matrix), placed, np.pad(logs, padding), np.pad(known, padding))

    def start(self) -> np.ndarray:
        """Classical scaling. Pairs with no contact get the shortest path's length."""
        size = len(self.placed)
        points = np.zeros((len(self.known), 3), np.float32)
        if size < FEWEST_BINS:
            return points
        wished = (np.exp(-0.5 * self.log_contacts) * self.known)[:size, :size].astype(np.float64)
        # Paths through each bin's closest partners are enough, and far quicker to find.
        nearest = np.partition(np.where(wished > 0, wished, np.inf), FEWEST_BINS - 1, axis=1)
        few = wished * (wished <= nearest[:, FEWEST_BINS - 1 : FEWEST_BINS])
        paths = csgraph.dijkstra(few + csgraph.minimum_spanning_tree(wished - few), directed=False)
        squares = np.where(wished > 0, wished, paths) ** 2
        inner = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
        values, vectors = linalg.eigh(inner / 2, subset_by_index=(size - 3, size - 1))
        points[:size] = vectors * np.sqrt(np.maximum(values, 1e-3 * values.max()))
        return points

    def solver(self) -> np.ndarray:
        """Inverts the graph's Laplacian, on points whose mean is zero."""
        size = len(self.placed)
        known = self.known[:size, :size]
        inverse = linalg.inv(np.diag(known.sum(axis=1)) - known + 1.0)
        return np.pad(inverse, (0, len(self.known) - size)).astype(np.float32)

    def fit(self, points: np.ndarray) -> np.ndarray:
        """Spearman for each of a stack of solutions, on an even sample of the pairs."""
        pairs = np.argwhere(np.triu(self.known))
        if len(pairs) > _RANKED_PAIRS:
            pairs = pairs[np.random.default_rng(0).choice(len(pairs), _RANKED_PAIRS, replace=False)]
        first, second = pairs.T
        distances = np.linalg.norm(points[:, first] - points[:, second], axis=-1)
        return spearman(distances, -self.log_contacts[first, second])


def fold(matrices: Iterable[np.ndarray], alpha: float | None = None) -> Iterator[Fold]:
    """A structure for each symmetric matrix of contacts. Those of like size run as a batch.

    Without `alpha`, each gets the one from 0.1 to 2 that fits it best.
    """
    problems = map(_Problem.of, matrices)
    for size, group in itertools.groupby(problems, lambda problem: len(problem.known)):
        while batch := list(itertools.islice(group, max(_BATCH_PAIRS // size**2, 1))):
            with limited_threads():
                folds = list(_fold_batch(batch, ALPHAS if alpha is None else (alpha,)))
            yield from folds


def distance_correlation(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Pearson and Spearman of two structures' pairwise distances, over the bins both place."""
    both = np.isfinite(first[:, 0]) & np.isfinite(second[:, 0])
    if both.sum() < FEWEST_BINS:
        return np.nan, np.nan
    distances = pdist(first[both]), pdist(second[both])
    return float(pearson(*distances)), float(spearman(*distances))


def _fold_batch(problems: list[_Problem], alphas: tuple[float, ...]) -> Iterator[Fold]:
    data = [
        jnp.asarray(np.stack(arrays))
        for arrays in zip(*((p.log_contacts, p.known, p.solver()) for p in problems), strict=True)
    ]
    start = np.stack([problem.start() for problem in problems])
    trials = np.stack(
        [_relax(start, np.full(len(start), one), _SEARCH_STEPS, *data) for one in alphas], axis=1
    )
    usable = [len(problem.placed) >= FEWEST_BINS for problem in problems]
    best = [
        int(np.nan_to_num(problem.fit(points), nan=-1).argmax()) if ok else 0
        for problem, points, ok in zip(problems, trials, usable, strict=True)
    ]
    chosen = np.array(alphas)[best]
    solved = np.asarray(_relax(trials[range(len(best)), best], chosen, _FINAL_STEPS, *data))
    for problem, found, alpha, ok in zip(problems, solved, chosen, usable, strict=True):
        points = np.full((problem.length, 3), np.nan)
        if ok:
            points[problem.placed] = found[: len(problem.placed)]
        yield Fold(points, *((float(alpha), problem.fit(found[None])[0]) if ok else (np.nan,) * 2))


def _relax_one(
    points: jax.Array,
    alpha: jax.Array,
    steps: int,
    log_contacts: jax.Array,
    known: jax.Array,
    solver: jax.Array,
) -> jax.Array:
    """Lowers the squared error, and so 3DMax's log of it, by stress majorisation.

    Unlike gradient ascent it has no step size, and every step is an improvement.
    """
    wished = jnp.exp(-alpha * log_contacts) * known

    def step(_: int, at: jax.Array) -> jax.Array:
        squares = sum((axis[:, None] - axis) ** 2 for axis in at.T)
        pull = wished * jax.lax.rsqrt(squares + 1e-12)
        with_ones = jnp.matmul(
            pull, jnp.pad(at, ((0, 0), (0, 1)), constant_values=1), precision="highest"
        )
        return jnp.matmul(solver, with_ones[:, 3:] * at - with_ones[:, :3], precision="highest")

    return jax.lax.fori_loop(0, steps, step, points)


_relax = jax.jit(jax.vmap(_relax_one, in_axes=(0, 0, None, 0, 0, 0)))
