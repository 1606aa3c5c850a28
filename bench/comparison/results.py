"""The measurements, and the JSON file that keeps them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

OURS = "metafuse"
FINISHED, FAILED, MISSING, LEFT_OUT = "finished", "FAILED", "missing", "left out"
TITLES = {"hmsg": "HMSG", "rgcn": "R-GCN", "deepwalk": "DeepWalk", "subgraph": "Subgraph"}


@dataclass
class Run:
    """A finished one has `step_ms`, and may have `command_ms`, `host_mb` and `device_mb`."""

    name: str
    outcome: str
    figures: dict[str, float] = field(default_factory=dict)
    detail: str = ""

    @property
    def summary(self) -> str:
        return f"{self.outcome}: {self.detail}" if self.detail else self.outcome


@dataclass
class Row:
    model: str
    data_set: str
    work: str
    ours: Run
    peers: list[Run]

    @property
    def title(self) -> str:
        return TITLES.get(self.model, self.model.upper())

    def best_peer(self, figure: str) -> Run | None:
        return min(
            (x for x in self.peers if figure in x.figures), key=lambda x: x.figures[figure], default=None
        )

    def ratio(self, figure: str) -> float | None:
        """The best peer's figure over ours."""
        peer = self.best_peer(figure)
        if peer is None or not self.ours.figures.get(figure):
            return None
        return peer.figures[figure] / self.ours.figures[figure]


@dataclass
class Results:
    machine: str
    versions: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def put(self, row: Row) -> None:
        """A row is replaced whole, so that no ratio mixes two sittings."""
        self.rows = [x for x in self.rows if (x.model, x.data_set) != (row.model, row.data_set)] + [row]

    def save(self, path: Path) -> None:
        unfinished = path.with_suffix(".unfinished")
        unfinished.write_text(json.dumps(asdict(self), indent=1) + "\n")
        unfinished.replace(path)

    @staticmethod
    def load(path: Path) -> Results:
        saved = json.loads(path.read_text())
        rows = [
            Row(**row | {"ours": Run(**row["ours"]), "peers": [Run(**peer) for peer in row["peers"]]})
            for row in saved["rows"]
        ]
        return Results(saved["machine"], saved["versions"], rows)
