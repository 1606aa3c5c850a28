"""The flags, the timed training and the JSON line that the metapath models share.

An epoch is one training step and one validation pass.
"""

from __future__ import annotations

import argparse
import copy
import json
import os
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from projections import DIM
from tasks import Classification, LinkPrediction
from workloads import LOADERS, Graph


def train(
    model: nn.Module, task: Classification | LinkPrediction, options: argparse.Namespace
) -> list[float]:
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


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the flags that every model takes to its own."""
    parser.add_argument("workload", choices=LOADERS)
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


def measure(new_model: Callable[[Graph, argparse.Namespace], nn.Module], options: argparse.Namespace) -> None:
    np.random.seed(options.seed)
    torch.manual_seed(options.seed)
    graph, device = LOADERS[options.workload](options.folder), options.device
    model = new_model(graph, options)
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
    run = {"workload": options.workload, "model": options.model, "lib": options.lib, "epochs": len(times)}
    print(json.dumps(run | {name: round(float(value), 4) for name, value in figures.items()}))
