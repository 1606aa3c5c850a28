"""HMSG on DGL or PyTorch Geometric: time per epoch, peak memory and test scores, as one JSON line."""

from __future__ import annotations

import argparse

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from libraries import LIBRARIES, Attend
from projections import DIM, HEAD_DIM, HEADS, Projection, new_projections, random_parameter
from tasks import Embeddings
from timing import measure, parse_options
from workloads import Graph

SEMANTIC_DIM = 128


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


def new_hmsg(graph: Graph, options: argparse.Namespace) -> Hmsg:
    attention = {m: LIBRARIES[options.lib](graph.subgraph(m), options.device) for m in graph.metapaths}
    return Hmsg(new_projections(graph, options), attention, options.dropout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lib", choices=LIBRARIES, required=True)
    parser.set_defaults(model="hmsg")
    measure(new_hmsg, parse_options(parser))


if __name__ == "__main__":
    main()
