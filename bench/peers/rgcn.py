"""R-GCN on DGL or PyTorch Geometric. Prints the median step and the peak memory as one JSON line.

aifb is entity classification, with its test accuracy. fb15k-237 is the sampled step with DistMult, for timing
only: it leaves out the penalty and the clipping of the gradient, which favours the peer.
"""

from __future__ import annotations

import argparse
import csv
import gzip
import json
import os
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

Convolve = Callable[[nn.Module, "Tensor | None"], Tensor]


def new_layer(lib: str, inputs: int, outputs: int, relations: int, blocks: int | None = None) -> nn.Module:
    if lib == "dgl":
        from dgl.nn import RelGraphConv

        return RelGraphConv(inputs, outputs, 2 * relations, "bdd" if blocks else None, blocks)
    from torch_geometric.nn import FastRGCNConv, RGCNConv

    kind = FastRGCNConv if lib == "pyg-fast" else RGCNConv
    return kind(inputs, outputs, 2 * relations, num_blocks=blocks)


def over_triples(lib: str, triples: Tensor, nodes: int, relations: int) -> Convolve:
    head, relation, tail = triples.T
    source, target = torch.cat([head, tail]), torch.cat([tail, head])
    directed = torch.cat([relation, relation + relations])
    if lib != "dgl":
        edges = torch.stack([source, target])
        return lambda layer, x: layer(x, edges, directed)
    # torch.compile cannot trace DGL's graphs, but it can compile what lies around them.
    convolve: Convolve = torch.compiler.disable(over_dgl_graph)(source, target, directed, nodes, relations)
    return convolve


def over_dgl_graph(source: Tensor, target: Tensor, directed: Tensor, nodes: int, relations: int) -> Convolve:
    import dgl

    graph = dgl.graph((source, target), num_nodes=nodes)
    _, group, size = torch.unique(target * 2 * relations + directed, return_inverse=True, return_counts=True)
    scales = (1 / size[group]).unsqueeze(1)
    convolve: Convolve = torch.compiler.disable(lambda layer, x: layer(graph, x, directed, scales))
    return convolve


class Aifb(nn.Module):
    def __init__(self, lib: str, folder: Path, device: str) -> None:
        super().__init__()
        terms: dict[str, int] = {}
        predicates: dict[str, int] = {}
        triples = []
        with gzip.open(folder / "aifb_stripped.nt.gz", "rt", encoding="utf-8") as lines:
            for line in filter(str.strip, lines):
                head, predicate, tail = line.rstrip().removesuffix(".").rstrip().split(" ", 2)
                numbered = ((terms, head), (predicates, predicate), (terms, tail))
                triples.append([table.setdefault(name, len(table)) for table, name in numbered])
        classes: dict[str, int] = {}

        def labelled(name: str) -> Tensor:
            with (folder / name).open(encoding="utf-8") as table:
                rows = [
                    (terms[f"<{row['person']}>"], classes.setdefault(row["label_affiliation"], len(classes)))
                    for row in csv.DictReader(table, delimiter="\t")
                ]
            return torch.tensor(rows, device=device).T

        self.nodes, self.classes = labelled("trainingSet.tsv")
        self.test_nodes, self.test_classes = labelled("testSet.tsv")
        self.convolve = over_triples(lib, torch.tensor(triples, device=device), len(terms), len(predicates))
        # DGL's layer needs features, so a table comes first.
        self.table = nn.Parameter(torch.randn(len(terms), 16)) if lib == "dgl" else None
        self.first = new_layer(lib, 16 if lib == "dgl" else len(terms), 16, len(predicates))
        self.second = new_layer(lib, 16, len(classes), len(predicates))

    def scores(self) -> Tensor:
        return self.convolve(self.second, self.convolve(self.first, self.table).relu())

    def forward(self) -> Tensor:
        return functional.cross_entropy(self.scores()[self.nodes], self.classes)

    def accuracy(self) -> float:
        with torch.no_grad():
            return float((self.scores()[self.test_nodes].argmax(1) == self.test_classes).float().mean())


class Fb15k237(nn.Module):
    SAMPLE, NEGATIVES, WIDTH = 30_000, 10, 500

    def __init__(self, lib: str, folder: Path, device: str) -> None:
        super().__init__()
        self.lib = lib
        listed = np.loadtxt(folder / "train2id.txt", dtype=np.int64, skiprows=1)
        self.triples = torch.as_tensor(listed[:, [0, 2, 1]], device=device)
        self.relations = nn.Embedding(int(listed[:, 2].max()) + 1, self.WIDTH)
        self.entities = nn.Embedding(int(listed[:, :2].max()) + 1, self.WIDTH)
        count = self.relations.num_embeddings
        self.first, self.second = (new_layer(lib, self.WIDTH, self.WIDTH, count, 100) for _ in range(2))

    def forward(self) -> Tensor:
        device = self.triples.device
        true = self.triples[torch.randperm(len(self.triples), device=device)[: self.SAMPLE]]
        entities, true[:, [0, 2]] = torch.unique(true[:, [0, 2]], return_inverse=True)
        messages = true[: self.SAMPLE // 2]
        convolve = over_triples(self.lib, messages, len(entities), self.relations.num_embeddings)
        hidden = functional.dropout(convolve(self.first, self.entities(entities)).relu(), 0.2)
        z = functional.dropout(convolve(self.second, hidden), 0.2)
        false = true.repeat(self.NEGATIVES, 1)
        ends = 2 * torch.randint(2, (len(false), 1), device=device)
        false.scatter_(1, ends, torch.randint(len(entities), ends.shape, device=device))
        head, relation, tail = torch.cat([true, false]).T
        scores = (z.index_select(0, head) * self.relations(relation) * z.index_select(0, tail)).sum(1)
        is_true = torch.arange(len(scores), device=device) < self.SAMPLE
        return functional.binary_cross_entropy_with_logits(scores, is_true.float())


def main() -> None:
    workloads: dict[str, type[nn.Module]] = {"aifb": Aifb, "fb15k-237": Fb15k237}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("--lib", choices=["dgl", "pyg", "pyg-fast"], required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--epochs", type=int, default=20, help="at least 2; the first is not timed")
    parser.add_argument("--compile", action="store_true", help="torch.compile the model")
    options = parser.parse_args()
    folder = Path(os.environ.get("METAFUSE_DATA", "")) / options.workload
    if not folder.is_dir():
        parser.error(f"{folder} is missing: set METAFUSE_DATA to the folder that get_dataset fills")
    torch.manual_seed(0)
    model = workloads[options.workload](options.lib, folder, options.device).to(options.device)
    # PyTorch fuses Adam on the CPU from version 2.4.
    fused = options.device != "cpu" or torch.__version__ >= (2, 4)
    adam = torch.optim.Adam(model.parameters(), lr=0.01, fused=fused)
    forward = torch.compile(model) if options.compile else model
    times = []
    for _ in range(options.epochs):
        start = time.perf_counter()
        adam.zero_grad()
        loss = forward()
        loss.backward()
        adam.step()
        loss.item()
        times.append(time.perf_counter() - start)
    figures = {
        "epoch_ms": round(1e3 * statistics.median(times[1:]), 3),
        "peak_host_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    if options.device != "cpu":
        figures["peak_device_mb"] = torch.cuda.max_memory_allocated() // 2**20
    if isinstance(model, Aifb):
        figures["accuracy"] = round(model.accuracy(), 4)
    print(json.dumps({"workload": options.workload, "lib": options.lib} | figures))


if __name__ == "__main__":
    main()
