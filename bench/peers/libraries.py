"""Attention over one subgraph, in each library's own operations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Optional

import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

SLOPE = 0.2

# Takes values, source scores, target scores (none between two node types) and the edges' dropout.
Attend = Callable[[Tensor, Tensor, Optional[Tensor], nn.Module], Tensor]


def dgl_attention(subgraph: sp.csr_matrix, device: str) -> Attend:
    import dgl

    edges = subgraph.tocoo()
    sizes = {"t": edges.shape[0], "s": edges.shape[1]}
    graph = dgl.heterograph(
        {("s", "e", "t"): (edges.col, edges.row)}, sizes, idtype=torch.int32, device=device
    )

    def attend(values: Tensor, source_score: Tensor, target_score: Tensor | None, drop: nn.Module) -> Tensor:
        if target_score is None:
            scores = dgl.ops.copy_u(graph, leaky_relu(source_score, SLOPE))
        else:
            scores = leaky_relu(dgl.ops.u_add_v(graph, source_score, target_score), SLOPE)
        return dgl.ops.u_mul_e_sum(graph, values, drop(dgl.ops.edge_softmax(graph, scores)).unsqueeze(-1))

    # torch.compile cannot trace DGL's graphs, but it can compile what lies around them.
    untraced: Attend = torch.compiler.disable(attend)
    return untraced


def pyg_attention(subgraph: sp.csr_matrix, device: str) -> Attend:
    from torch_geometric.utils import scatter, softmax

    edges, rows = subgraph.tocoo(), subgraph.shape[0]
    target, source = (
        torch.as_tensor(ends, dtype=torch.long, device=device) for ends in (edges.row, edges.col)
    )

    def attend(values: Tensor, source_score: Tensor, target_score: Tensor | None, drop: nn.Module) -> Tensor:
        if target_score is None:
            scores = leaky_relu(source_score, SLOPE).index_select(0, source)
        else:
            sums = source_score.index_select(0, source).add_(target_score.index_select(0, target))
            scores = leaky_relu(sums, SLOPE, inplace=True)
        weights = drop(softmax(scores, target, num_nodes=rows)).unsqueeze(-1)
        return scatter(weights * values.index_select(0, source), target, dim_size=rows)

    return attend


LIBRARIES = {"dgl": dgl_attention, "pyg": pyg_attention}
