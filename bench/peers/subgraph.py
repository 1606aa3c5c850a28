"""A metapath there and back by SciPy's sparse product: pairs per second, as one JSON line.

The relations follow the laws of kernel_benchmarks' `reach`. As there, the transpose is ready-made. The rows of
the product are left unsorted, which favours SciPy.
"""

import argparse
import json
import math
import statistics
import timeit

import numpy as np
import scipy.sparse as sp

from workloads import adjacency

MEAN_DEGREE, FILL = 25, 0.3
RANDOM = np.random.default_rng(0)


def uniform(rows: int, columns: int, mean_degree: int) -> sp.csr_matrix:
    starts = np.repeat(np.arange(rows), RANDOM.integers(2 * mean_degree + 1, size=rows))
    return adjacency(np.stack([starts, RANDOM.integers(columns, size=len(starts))], 1), (rows, columns))


def power_law(nodes: int, mean_degree: int) -> sp.csr_matrix:
    zipf = 1 / np.arange(1, nodes + 1)
    ends = [
        RANDOM.choice(RANDOM.permutation(nodes), nodes * mean_degree, p=zipf / zipf.sum()) for _ in range(2)
    ]
    return adjacency(np.stack(ends, 1), (nodes, nodes))


def relation(family: str, nodes: int) -> sp.csr_matrix:
    side = int(math.sqrt(nodes * MEAN_DEGREE / FILL))
    if family == "power_law":
        return power_law(2 * side, 3)
    return uniform(nodes, nodes, 5) if family == "uniform" else uniform(side, 20, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=["uniform", "power_law", "near_dense"])
    parser.add_argument("--nodes", type=int, default=20_000)
    options = parser.parse_args()
    there = relation(options.family, options.nodes).astype(bool)
    back = there.T.tocsr()
    pairs = (there @ back).nnz
    seconds = statistics.median(timeit.repeat(lambda: there @ back, number=1, repeat=50))
    print(json.dumps({"lib": "scipy", "pairs": pairs, "pairs_per_second": round(pairs / seconds)}))


if __name__ == "__main__":
    main()
