"""Writes hmsg_fixture.inc: HMSG's loss and gradients on a tiny graph, by PyTorch autograd in float64.

Run it from this folder with a Python that has PyTorch. The model is dense and has no dropout. Both this
script and the test fill the k-th parameter in order of name with wave(k), so only results are stored.
"""

import json
from pathlib import Path

import torch

HEADS, WIDTH, SCORING, CLASSES = 2, 6, 128, 3
COUNTS = {"movie": 7, "actor": 5, "director": 3}
EDGES = {
    "actor": [[0, 0, 1, 1, 2, 3, 3, 4, 5, 5], [0, 1, 1, 2, 2, 0, 3, 3, 1, 3]],
    "director": [[0, 1, 2, 3, 4, 6], [0, 0, 1, 1, 1, 2]],
}
FEATURES = {"movie": 4, "actor": 3}
LABELS, TRAIN = [0, 1, 2, 1, 0, 2, 1], [0, 1, 2, 5, 6]


def wave(phase, rows, columns):
    index = torch.arange(rows * columns, dtype=torch.float64)
    return (0.8 * torch.sin(phase + 1.7 * index + 0.3 * index * index)).view(rows, columns)


def subgraphs():
    for other, (movies, others) in EDGES.items():
        joined = torch.zeros(COUNTS["movie"], COUNTS[other], dtype=torch.float64)
        joined[movies, others] = 1
        yield f"movie-{other}-movie", "movie", joined @ joined.T > 0
        yield f"movie-{other}", other, joined > 0


def parameter_shapes(aggregator):
    shapes = {
        "mixer.movie.weight": (WIDTH, SCORING),
        "mixer.movie.bias": (1, SCORING),
        "mixer.movie.query": (1, SCORING),
        "classifier.weight": (WIDTH, CLASSES),
        "classifier.bias": (1, CLASSES),
    }
    for name, source, _ in subgraphs():
        shapes[f"projection.{source}.weight"] = (FEATURES.get(source, 0), WIDTH)
        shapes[f"projection.{source}.bias"] = (1, WIDTH)
        if source == "movie":
            shapes[f"attention.{name}.target"] = (1, WIDTH)
        if source == "movie" or aggregator == "attention":
            shapes[f"attention.{name}.source"] = (1, WIDTH)
        elif aggregator == "pool":
            shapes |= {f"pool.{name}.weight": (WIDTH, WIDTH), f"pool.{name}.bias": (1, WIDTH)}
    return dict(sorted(shapes.items()))


def attend(h, joined, a_source, a_target):
    """Column c belongs to head c % HEADS."""
    scores = (h * a_source).view(1, len(h), -1, HEADS).sum(2)
    if a_target is not None:
        scores = scores + (h * a_target).view(len(h), 1, -1, HEADS).sum(2)
    weights = torch.nn.functional.leaky_relu(scores, 0.2).exp() * joined[..., None]
    weights = weights / weights.sum(1, keepdim=True).clamp(min=1e-30)
    return torch.nn.functional.elu(
        torch.einsum("tsh,sdh->tdh", weights, h.view(len(h), -1, HEADS)).flatten(1)
    )


def run(aggregator):
    shapes = parameter_shapes(aggregator)
    p = {name: wave(k, *shape).requires_grad_() for k, (name, shape) in enumerate(shapes.items())}
    views = []
    for name, source, joined in subgraphs():
        features = wave(100 + COUNTS[source], COUNTS[source], FEATURES.get(source, 0))
        h = features @ p[f"projection.{source}.weight"] + p[f"projection.{source}.bias"]
        if f"attention.{name}.source" in p:
            views.append(attend(h, joined, p[f"attention.{name}.source"], p.get(f"attention.{name}.target")))
        elif aggregator == "mean":
            views.append(joined.double() @ h / joined.sum(1, keepdim=True).clamp(min=1))
        else:
            views.append(
                (joined[..., None] * (h @ p[f"pool.{name}.weight"] + p[f"pool.{name}.bias"]).relu()).amax(1)
            )
    z = torch.stack(views)
    scores = (torch.tanh(z @ p["mixer.movie.weight"] + p["mixer.movie.bias"]) * p["mixer.movie.query"]).sum(2)
    embeddings = (scores.mean(1).softmax(0)[:, None, None] * z).sum(0)
    logits = embeddings @ p["classifier.weight"] + p["classifier.bias"]
    loss = torch.nn.functional.cross_entropy(logits[TRAIN], torch.tensor(LABELS)[TRAIN])
    loss.backward()
    gradients = {
        name: [float(f"{g:.7g}") for g in value.grad.flatten().tolist()] for name, value in p.items()
    }
    return {"loss": loss.item(), "gradients": gradients}


fixture = {
    "heads": HEADS,
    "width": WIDTH,
    "counts": COUNTS,
    "edges": EDGES,
    "features": FEATURES,
    "labels": LABELS,
    "train": TRAIN,
    "results": {aggregator: run(aggregator) for aggregator in ("attention", "mean", "pool")},
}
text = json.dumps(fixture, separators=(",", ":")).replace('],"', '],\n"')
Path("hmsg_fixture.inc").write_text(f'// Written by make_hmsg_fixture.py.\nR"({text})"\n')
