"""A metapath there and back by SciPy's sparse product, or on a GPU by cuSPARSE's: pairs per second, as one JSON line.

The relations follow the laws of kernel_benchmarks' `reach`. As there, the transpose is ready-made. The rows of
the product are left unsorted, which favours SciPy.
"""

import argparse
import json
import math
import statistics
import timeit
from collections.abc import Callable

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


def torch_product(there: sp.csr_matrix, back: sp.csr_matrix, device: str) -> Callable[[], object]:
    """On a GPU, PyTorch hands the product of two CSR tensors to cuSPARSE's SpGEMM."""
    import torch

    left, right = (
        torch.sparse_csr_tensor(m.indptr, m.indices, m.data.astype(np.float32), m.shape, device=device)
        for m in (there, back)
    )
    return lambda: (left @ right).crow_indices()[-1].item()  # Reading a result waits for the device.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=["uniform", "power_law", "near_dense"])
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--torch", metavar="DEVICE", help="PyTorch's product in place of SciPy's")
    options = parser.parse_args()
    there = relation(options.family, options.nodes).astype(bool)
    back = there.T.tocsr()
    pairs = (there @ back).nnz
    product = torch_product(there, back, options.torch) if options.torch else lambda: there @ back
    seconds = statistics.median(timeit.repeat(product, number=1, repeat=50))
    lib = "torch" if options.torch else "scipy"
    print(json.dumps({"lib": lib, "pairs": pairs, "pairs_per_second": round(pairs / seconds)}))


if __name__ == "__main__":
    main()
