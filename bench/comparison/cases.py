"""What is compared: each side's command line for the same work, and where it leaves its figures."""

from __future__ import annotations

import argparse
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS = Path(__file__).resolve().parents[1] / "peers"
LINK_SETS = ("amazon-video", "fb15k-237")
# A GPU's first two epochs load kernels and capture a graph, and the peers are quick enough there.
GPU_EPOCHS = 100

Command = list[Any]
# `step_ms`, and `device_mb` where there is one.
Figures = dict[str, float]


@dataclass(frozen=True)
class Peer:
    name: str
    library: str
    command: Command


def metrics(folder: Path) -> dict[str, float]:
    means: dict[str, float] = json.loads((folder / "metrics.json").read_text())["mean"]
    return means


def last_json_line(output: str) -> dict[str, float]:
    figures: dict[str, float] = json.loads(re.findall(r"^\{.*\}$", output, re.MULTILINE)[-1])
    return figures


def epoch_figures(reported: dict[str, float]) -> Figures:
    memory = {"device_mb": reported["peak_device_mb"]} if "peak_device_mb" in reported else {}
    return {"step_ms": reported["epoch_ms"], **memory}


class Case(ABC):
    """A row of the table. Every command may write in `folder`, which is new and empty."""

    reads_data = True
    compares_commands = True

    def __init__(self, model: str, data_set: str) -> None:
        self.model, self.data_set = model, data_set

    @abstractmethod
    def work(self, options: argparse.Namespace) -> str:
        """How much both sides do, in words."""

    @abstractmethod
    def prepare_ours(self, options: argparse.Namespace, folder: Path) -> Command: ...

    @abstractmethod
    def peers(self, options: argparse.Namespace, folder: Path) -> list[Peer]: ...

    @abstractmethod
    def our_figures(self, output: str, folder: Path) -> Figures: ...

    @abstractmethod
    def peer_figures(self, output: str) -> Figures: ...

    def trainer(self, options: argparse.Namespace, folder: Path, data: str | Path) -> Command:
        program = ["train_linkpred", "--top-k", 0] if self.data_set in LINK_SETS else ["train_nodeclf"]
        flags = ["--data", data, "--model", self.model, "--recipe", "paper", "--out", folder / "run"]
        machine = ["--device", options.device, "--threads", options.threads]
        return [options.bin / program[0], *program[1:], *machine, *flags]


class Training(Case):
    def __init__(self, model: str, data_set: str, cpu_epochs: int, our_flags: Sequence[str] = ()) -> None:
        super().__init__(model, data_set)
        self.cpu_epochs, self.our_flags = cpu_epochs, our_flags

    @abstractmethod
    def eager_peers(self) -> list[Peer]: ...

    def epochs(self, options: argparse.Namespace) -> int:
        return options.epochs or (self.cpu_epochs if options.device == "cpu" else GPU_EPOCHS)

    def work(self, options: argparse.Namespace) -> str:
        return f"{self.epochs(options)} epochs"

    def prepare_data(self, options: argparse.Namespace, folder: Path) -> str | Path:
        return self.data_set

    def prepare_ours(self, options: argparse.Namespace, folder: Path) -> Command:
        trainer = self.trainer(options, folder, self.prepare_data(options, folder))
        return [*trainer, "--epochs", self.epochs(options), "--patience", 0, *self.our_flags]

    def peers(self, options: argparse.Namespace, folder: Path) -> list[Peer]:
        flags = [self.data_set, "--device", options.device, "--epochs", self.epochs(options)]
        modes = {"": []} if options.eager else {"": [], " compiled": ["--compile"]}
        return [
            Peer(peer.name + mode, peer.library, [*peer.command, *flags, *mode_flags])
            for peer in self.eager_peers()
            for mode, mode_flags in modes.items()
        ]

    def our_figures(self, output: str, folder: Path) -> Figures:
        return epoch_figures(metrics(folder / "run"))

    def peer_figures(self, output: str) -> Figures:
        return epoch_figures(last_json_line(output))


class Hmsg(Training):
    def eager_peers(self) -> list[Peer]:
        script = [PEERS / "hmsg.py", "--patience", 0, "--lib"]
        return [Peer("DGL", "dgl", [*script, "dgl"]), Peer("PyG", "pyg", [*script, "pyg"])]


class Baseline(Training):
    def __init__(self, model: str, data_set: str, cpu_epochs: int, metapath: str = "") -> None:
        super().__init__(model, data_set, cpu_epochs, ["--metapaths", metapath] if metapath else [])
        self.peer_flags = ["--metapath", metapath] if metapath else []

    def eager_peers(self) -> list[Peer]:
        script = [PEERS / "baselines.py", "--patience", 0, "--model", self.model]
        return [Peer("PyG", "pyg", [*script, *self.peer_flags])]


class Rgcn(Training):
    def eager_peers(self) -> list[Peer]:
        """FastRGCNConv stands for PyG, since RGCNConv passes over every node once for each relation."""
        script = [PEERS / "rgcn.py", "--lib"]
        return [Peer("DGL", "dgl", [*script, "dgl"]), Peer("PyG", "pyg", [*script, "pyg-fast"])]


class RgcnOnTriples(Rgcn):
    def prepare_data(self, options: argparse.Namespace, folder: Path) -> Path:
        """The peers rank nothing, so metafuse is shown no triples to rank."""
        (folder / "data").mkdir()
        for name in ("train2id.txt", "entity2id.txt", "relation2id.txt"):
            (folder / "data" / name).symlink_to(options.data / self.data_set / name)
        return folder / "data"


class DeepWalk(Case):
    """Its step is the one pass of skip-gram."""

    def work(self, options: argparse.Namespace) -> str:
        return f"{options.walks} walk{'s' * (options.walks > 1)} a node"

    def prepare_ours(self, options: argparse.Namespace, folder: Path) -> Command:
        return [*self.trainer(options, folder, self.data_set), "--walks", options.walks]

    def peers(self, options: argparse.Namespace, folder: Path) -> list[Peer]:
        flags = ["--walks", options.walks, "--threads", options.threads]
        return [Peer("gensim", "gensim", [PEERS / "deepwalk.py", folder / "gensim", *flags])]

    def our_figures(self, output: str, folder: Path) -> Figures:
        tokens, rate = re.findall(r"skip-gram: (\d+) tokens .*\((\d+) a second", output)[-1]
        device_mb = metrics(folder / "run")["peak_device_mb"]
        return {"step_ms": 1e3 * int(tokens) / int(rate), "device_mb": device_mb}

    def peer_figures(self, output: str) -> Figures:
        figures = last_json_line(output)
        return {"step_ms": 1e3 * figures["tokens"] / figures["tokens_per_second"]}


class Subgraph(Case):
    """Each side draws its own relation by one law, so the step is a million pairs of the result."""

    NODES = 20_000
    reads_data = False
    # Most of kernel_benchmarks' time and memory go to its reference and its ceilings.
    compares_commands = False

    def work(self, options: argparse.Namespace) -> str:
        return "a million pairs"

    def prepare_ours(self, options: argparse.Namespace, folder: Path) -> Command:
        machine = ["--device", options.device, "--threads", options.threads]
        flags = [f"--benchmark_filter=^reach/{self.data_set}", f"--benchmark_out={folder / 'reach.json'}"]
        return [options.bin / "kernel_benchmarks", *machine, "--nodes", self.NODES, *flags]

    def peers(self, options: argparse.Namespace, folder: Path) -> list[Peer]:
        return [Peer("SciPy", "scipy", [PEERS / "subgraph.py", self.data_set, "--nodes", self.NODES])]

    def our_figures(self, output: str, folder: Path) -> Figures:
        return {"step_ms": 1e9 / json.loads((folder / "reach.json").read_text())["benchmarks"][0]["edges"]}

    def peer_figures(self, output: str) -> Figures:
        return {"step_ms": 1e9 / last_json_line(output)["pairs_per_second"]}


# The slowest peer sets each count of epochs.
CASES: list[Case] = [
    Hmsg("hmsg", "imdb", 50),
    Hmsg("hmsg", "acm", 5),
    Hmsg("hmsg", "dblp", 3),
    # The peers draw random features, so metafuse's DeepWalk for them is cut to almost nothing.
    Hmsg("hmsg", "amazon-video", 10, ["--walks", "1", "--walk-length", "2"]),
    Baseline("han", "imdb", 50),
    Baseline("han", "acm", 4),
    Baseline("gat", "imdb", 50, "MAM"),
    Baseline("gat", "acm", 3, "PSP"),
    Baseline("gcn", "imdb", 50, "MAM"),
    Baseline("gcn", "acm", 50, "PAP"),
    Rgcn("rgcn", "aifb", 50),
    RgcnOnTriples("rgcn", "fb15k-237", 5, ["--split", "1:0:0"]),
    DeepWalk("deepwalk", "amazon-video"),
    *(Subgraph("subgraph", family) for family in ("uniform", "power_law", "near_dense")),
]
