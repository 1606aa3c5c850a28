"""HAN, GAT and GCN on PyTorch Geometric's own layers: time per epoch, peak memory and scores, as one JSON line.

Each layer's linear map is taken out of it and applied before, so that the first can read sparse features and
dropout falls on the projected rows, as in metafuse.
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import elu, relu
from torch_geometric.nn import GATConv, GCNConv, HANConv

from projections import DIM, HEAD_DIM, HEADS, SparseProduct, new_projections, sparse_tensor
from tasks import Embeddings
from timing import measure, parse_options
from workloads import Graph


def edge_index(subgraph: sp.csr_matrix, device: str) -> Tensor:
    """Sources, then targets, in the targets' order."""
    edges = subgraph.tocoo()
    return torch.as_tensor(np.stack([edges.col, edges.row]), dtype=torch.long, device=device)


def closed_metapaths(graph: Graph) -> list[str]:
    return [m for m in graph.metapaths if m[0] == m[-1]]


class Han(nn.Module):
    """HANConv projects once per node type and mixes at width 64, so it has less to do than metafuse's HAN."""

    def __init__(self, graph: Graph, options: argparse.Namespace) -> None:
        super().__init__()
        graph = replace(graph, metapaths=closed_metapaths(graph))
        self.projections, self.drop = (
            nn.ModuleDict(new_projections(graph, options)),
            nn.Dropout(options.dropout),
        )
        self.edges = {
            (m[-1], m, m[0]): edge_index(graph.subgraph(m), options.device) for m in graph.metapaths
        }
        metadata = list(self.projections), list(self.edges)
        self.layer = HANConv(DIM, DIM, metadata, heads=HEADS, dropout=options.dropout)
        self.layer.proj = nn.ModuleDict({t: nn.Identity() for t in self.projections})

    def forward(self) -> Embeddings:
        h = {t: self.drop(project()) for t, project in self.projections.items()}
        return dict(self.layer(h, self.edges))


class TwoLayers(nn.Module):
    """What GAT and GCN share: one metapath's subgraph with self-loops, and a linear map before each layer."""

    def __init__(self, graph: Graph, options: argparse.Namespace) -> None:
        super().__init__()
        if graph.labels is None:
            sys.exit(f"--model {options.model} needs a workload with labels")
        metapath = options.metapath
        if metapath not in closed_metapaths(graph):
            sys.exit(f"give --metapath as one of {', '.join(closed_metapaths(graph))}")
        self.target = metapath[0]
        self.project = new_projections(replace(graph, metapaths=[metapath]), options)[self.target]
        self.linear, self.drop = nn.Linear(DIM, DIM), nn.Dropout(options.dropout)
        subgraph = graph.subgraph(metapath)
        self.subgraph = (subgraph + sp.identity(subgraph.shape[0], dtype=bool, format="csr")).sorted_indices()


class Gat(TwoLayers):
    def __init__(self, graph: Graph, options: argparse.Namespace) -> None:
        super().__init__(graph, options)
        self.edges = edge_index(self.subgraph, options.device)
        self.first, self.second = (
            GATConv(DIM, HEAD_DIM, HEADS, dropout=options.dropout, add_self_loops=False, bias=False)
            for _ in range(2)
        )
        self.first.lin = self.second.lin = nn.Identity()

    def forward(self) -> Embeddings:
        h = elu(self.first(self.drop(self.project()), self.edges))
        return {self.target: elu(self.second(self.drop(self.linear(h)), self.edges))}


class SymmetricGcnConv(GCNConv):
    """The adjacency is its own transpose, which PyTorch would otherwise build at every step."""

    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return SparseProduct.apply(adj_t, adj_t, x)


class Gcn(TwoLayers):
    def __init__(self, graph: Graph, options: argparse.Namespace) -> None:
        super().__init__(graph, options)
        if (self.subgraph != self.subgraph.T).nnz:
            sys.exit("--model gcn needs a symmetric metapath")
        scale = sp.diags(np.diff(self.subgraph.indptr) ** -0.5)
        self.adjacency = sparse_tensor(scale @ self.subgraph @ scale, options.device)
        self.first, self.second = (SymmetricGcnConv(DIM, DIM, normalize=False, bias=False) for _ in range(2))
        self.first.lin = self.second.lin = nn.Identity()

    def forward(self) -> Embeddings:
        h = relu(self.first(self.drop(self.project()), self.adjacency))
        return {self.target: self.second(self.drop(self.linear(h)), self.adjacency)}


MODELS = {"han": Han, "gat": Gat, "gcn": Gcn}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, required=True)
    parser.add_argument("--metapath", help="the one that gat and gcn run on, such as MAM")
    parser.set_defaults(lib="pyg")
    options = parse_options(parser)
    if options.model == "han" and options.metapath:
        parser.error("--model han takes every metapath that returns to its type: drop --metapath")
    measure(MODELS[options.model], options)


if __name__ == "__main__":
    main()
