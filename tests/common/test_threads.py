"""The enhancer reads one chromosome while it writes another."""

from concurrent.futures import ThreadPoolExecutor

from hicarn_jax import open_map, simulate


def test_a_hic_file_reads_the_same_from_several_threads(tmp_path):
    path = simulate(tmp_path / "a.hic", megabases=[2] * 12, depth=1, rates=False).counts

    def totals(mapper):
        # Opened anew, because blocks that were read before are cached.
        contacts = open_map(path)
        return list(
            mapper(lambda c: sum(p.value.sum() for p in contacts.pixels(c)), contacts.bins.sizes)
        )

    expected = totals(map)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            assert totals(pool.map) == expected
