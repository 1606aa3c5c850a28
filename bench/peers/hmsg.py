"""HMSG on DGL or PyTorch Geometric: time per epoch, peak memory and test scores, as one JSON line.

An epoch is one training step and one validation pass. Sparse features stay sparse,
which is faster than the dense product that the libraries' own examples use.
"""

from __future__ import annotations

import argparse
import copy
import json
import os
import resource
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from libraries import LIBRARIES, Attend
from tasks import Classification, Embeddings, LinkPrediction
from workloads import LOADERS, Graph

HEADS, HEAD_DIM, DIM, SEMANTIC_DIM = 8, 8, 64, 128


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


class Hmsg(nn.Module):
    def __init__(
        self, projections: dict[str, Projection], attention: dict[str, Attend], dropout: float
    ) -> None:
        super().__init__()
        self.projections, self.attention, self.drop = (
            nn.ModuleDict(projections),
            attention,
            nn.Dropout(dropout),
        )
        self.a_source = nn.ParameterDict({m: random_parameter(1, HEADS, HEAD_DIM) for m in attention})
        self.a_target = nn.ParameterDict(
            {m: random_parameter(1, HEADS, HEAD_DIM) for m in attention if m[0] == m[-1]}
        )
        self.semantic = nn.ModuleDict()
        for m in attention:
            layers = nn.Linear(DIM, SEMANTIC_DIM), nn.Tanh(), nn.Linear(SEMANTIC_DIM, 1, bias=False)
            self.semantic[m[0]] = nn.Sequential(*layers)

    def forward(self) -> Embeddings:
        h = {t: project().view(-1, HEADS, HEAD_DIM) for t, project in self.projections.items()}
        views: dict[str, list[Tensor]] = {t: [] for t in self.semantic}
        for m, attend in self.attention.items():
            values = self.drop(h[m[-1]])
            target_score = (values * self.a_target[m]).sum(-1) if m[0] == m[-1] else None
            z = attend(values, (values * self.a_source[m]).sum(-1), target_score, self.drop)
            views[m[0]].append(elu(z).flatten(1))
        stacked = {t: torch.stack(z) for t, z in views.items()}
        # The mixture is one matrix-vector product, with no views x nodes x width temporary.
        return {
            t: torch.tensordot(self.semantic[t](z).mean((1, 2)).softmax(0), z, dims=1)
            for t, z in stacked.items()
        }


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


def train(model: Hmsg, task: Classification | LinkPrediction, options: argparse.Namespace) -> list[float]:
    """Leaves the best weights in place, and returns the seconds that each epoch took."""
    whole = nn.ModuleList([model, task]).to(options.device)
    forward = torch.compile(model) if options.compile else model
    # PyTorch's fused Adam reached the CPU in 2.4; DGL pins an older release.
    fastest = "fused" if torch.__version__ >= "2.4" or options.device != "cpu" else "foreach"
    adam = torch.optim.Adam(whole.parameters(), lr=0.005, weight_decay=0.001, **{fastest: True})
    times, best_loss, best_epoch, best_weights = [], float("inf"), 0, whole.state_dict()
    for epoch in range(options.epochs):
        start = time.perf_counter()
        model.train()
        adam.zero_grad()
        task.loss(forward(), "train").backward()
        adam.step()
        model.eval()
        with torch.no_grad():
            validation = task.loss(forward(), "val").item()
        times.append(time.perf_counter() - start)
        if validation < best_loss:
            best_loss, best_epoch, best_weights = validation, epoch, copy.deepcopy(whole.state_dict())
        elif 0 < options.patience <= epoch - best_epoch:
            break
    whole.load_state_dict(best_weights)
    return times


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=LOADERS)
    parser.add_argument("--lib", choices=LIBRARIES, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--epochs", type=int, default=1000)
    parser.add_argument("--patience", type=int, default=30, help="0 never stops early")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dropout", type=float, default=0.6)
    parser.add_argument("--missing", choices=["zeros", "mean"], default="zeros")
    parser.add_argument("--features", help=".npz with one dense array per node type")
    parser.add_argument("--dense", action="store_true", help="hold sparse features as dense matrices")
    parser.add_argument("--compile", action="store_true", help="torch.compile the model; implies --dense")
    parser.add_argument("--no-scores", action="store_true", help="only time, which needs no scikit-learn")
    options = parser.parse_args()
    options.dense |= options.compile
    if options.epochs < 2:
        parser.error("the first epoch is not timed: give --epochs 2 or more")
    options.folder = Path(os.environ.get("METAFUSE_DATA", "")) / options.workload
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is missing: set METAFUSE_DATA to the folder that get_dataset fills")
    return options


def main() -> None:
    options = parse_options()
    np.random.seed(options.seed)
    torch.manual_seed(options.seed)
    graph, device = LOADERS[options.workload](options.folder), options.device
    projections = {
        t: Projection(x, device, options.dense) for t, x in source_features(graph, options).items()
    }
    attention = {m: LIBRARIES[options.lib](graph.subgraph(m), device) for m in graph.metapaths}
    model = Hmsg(projections, attention, options.dropout)
    task = (
        LinkPrediction(graph.pairs, device)
        if graph.labels is None
        else Classification(graph.metapaths[0][0], graph.labels, DIM, device)
    )
    times = train(model, task, options)

    figures = {
        "epoch_ms": 1e3 * statistics.median(times[1:]),
        "peak_host_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    if device != "cpu":
        figures["peak_device_mb"] = torch.cuda.max_memory_allocated() / 2**20
    if not options.no_scores:
        with torch.no_grad():
            figures |= task.scores(model())
    run = {"workload": options.workload, "lib": options.lib, "epochs": len(times)}
    print(json.dumps(run | {name: round(float(value), 4) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
