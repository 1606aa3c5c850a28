"""The node types' features and their projection.

Sparse features stay sparse, which is faster than the dense product that the libraries' own examples use.
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from workloads import Graph

HEADS, HEAD_DIM, DIM = 8, 8, 64


class SparseProduct(torch.autograd.Function):
    """Takes the constant factor's transpose ready-made, which PyTorch would otherwise build at every step."""

    @staticmethod
    def forward(context: Any, x: Tensor, x_transposed: Tensor, weight: Tensor) -> Tensor:
        context.x_transposed = x_transposed
        return x @ weight

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.x_transposed @ gradient


def sparse_tensor(x: sp.spmatrix, device: str) -> Tensor:
    rows = sp.csr_matrix(x, dtype=np.float32).sorted_indices()
    return torch.sparse_csr_tensor(rows.indptr, rows.indices, rows.data, rows.shape, device=device)


def random_parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_normal_(torch.empty(*shape), gain=1.414))


class Projection(nn.Module):
    def __init__(self, x: sp.spmatrix | np.ndarray, device: str, dense: bool) -> None:
        super().__init__()
        self.weight, self.bias = random_parameter(x.shape[1], DIM), nn.Parameter(torch.zeros(DIM))
        self.sparse = sp.issparse(x) and not dense
        if self.sparse:
            self.x, self.x_transposed = sparse_tensor(x, device), sparse_tensor(x.T, device)
        else:
            self.x = torch.as_tensor(x.toarray() if sp.issparse(x) else x, dtype=torch.float32, device=device)

    def forward(self) -> Tensor:
        if self.sparse:
            return SparseProduct.apply(self.x, self.x_transposed, self.weight) + self.bias
        return torch.addmm(self.bias, self.x, self.weight)


def source_features(graph: Graph, options: argparse.Namespace) -> dict[str, sp.spmatrix | np.ndarray]:
    """A featureless type gets zeros or its neighbours' mean; a featureless graph gets a file or noise."""
    sizes = {m[-1]: graph.relation(m[-2:]).shape[1] for m in graph.metapaths}
    features = dict(np.load(options.features)) if options.features else dict(graph.features)
    for t in sorted(sizes.keys() - features.keys()):
        if not graph.features:
            features[t] = np.random.randn(sizes[t], DIM)
        elif options.missing == "zeros":
            features[t] = np.zeros((sizes[t], 1))
        else:
            donor = graph.metapaths[0][0]
            links = graph.relation(t + donor)
            features[t] = (
                sp.diags(1 / np.maximum(np.asarray(links.sum(1)).ravel(), 1)) @ links @ features[donor]
            )
    return {t: features[t] for t in sorted(sizes)}


def new_projections(graph: Graph, options: argparse.Namespace) -> dict[str, Projection]:
    """One for each type that ends one of the graph's metapaths."""
    features = source_features(graph, options)
    return {t: Projection(x, options.device, options.dense) for t, x in features.items()}
