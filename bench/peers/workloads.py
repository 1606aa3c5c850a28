"""The public data sets in $METAFUSE_DATA, as NumPy and SciPy objects."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import scipy.sparse as sp


@dataclass
class Graph:
    """Node types are single letters; a relation or metapath is a word of them."""

    relations: dict[str, sp.csr_matrix]
    features: dict[str, sp.csr_matrix]
    metapaths: list[str]
    labels: np.ndarray | None = None
    pairs: dict[str, np.ndarray] = field(default_factory=dict)

    def relation(self, name: str) -> sp.csr_matrix:
        return self.relations[name] if name in self.relations else self.relations[name[::-1]].T.tocsr()

    def subgraph(self, metapath: str) -> sp.csr_matrix:
        """Rows are the metapath's first type (the targets), columns its last, sorted for locality."""
        reach = self.relation(metapath[:2])
        for i in range(1, len(metapath) - 1):
            reach = reach @ self.relation(metapath[i : i + 2])
        return (reach > 0).tocsr().sorted_indices()


def adjacency(pairs: np.ndarray, shape: tuple[int, int] | None = None) -> sp.csr_matrix:
    counts = sp.csr_matrix((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=shape)
    return (counts > 0).astype(np.float32)


def edge_file(path: Path) -> sp.csr_matrix:
    return adjacency(np.loadtxt(path, dtype=np.int64))


def imdb(folder: Path) -> Graph:
    return Graph(
        {"MA": edge_file(folder / "M_A.txt"), "MD": edge_file(folder / "M_D.txt")},
        {"M": sp.load_npz(folder / "features_0.npz")},
        ["MAM", "MDM", "MA", "MD"],
        np.loadtxt(folder / "label.txt", dtype=np.int64),
    )


def acm(folder: Path) -> Graph:
    """The file's rows sum to one; the paper's features are a plain bag of words."""
    return Graph(
        {"PA": edge_file(folder / "pa.txt"), "PS": edge_file(folder / "ps.txt")},
        {"P": sp.load_npz(folder / "p_feat.npz").sign()},
        ["PAP", "PSP", "PA", "PS"],
        np.load(folder / "labels.npy").astype(np.int64),
    )


def dblp(folder: Path) -> Graph:
    return Graph(
        {name: edge_file(folder / f"{name.lower()}.txt") for name in ("PA", "PC", "PT")},
        {"A": sp.load_npz(folder / "a_feat.npz"), "P": sp.load_npz(folder / "p_feat.npz")},
        ["APA", "APCPA", "APTPA", "AP"],
        np.load(folder / "labels.npy").astype(np.int64),
    )


def amazon_video(folder: Path) -> Graph:
    """The paper's 7:1:2 split."""
    pairs = {}
    for sign in ("pos", "neg"):
        arrays = np.load(folder / f"train_val_test_{sign}_user_item_video_la.npz")
        for part in ("train", "val", "test"):
            pairs[f"{part}_{sign}"] = arrays[f"{part}_{sign}_user_item"].astype(np.int64)
    # The file lists each link five times, and the mean loss is the same over one copy.
    pairs["train_pos"] = np.unique(pairs["train_pos"], axis=0)
    return Graph(
        {"UI": adjacency(pairs["train_pos"], (6259, 20145))}, {}, ["UIU", "IUI", "UI", "IU"], pairs=pairs
    )


# Each is named for its folder.
LOADERS: dict[str, Callable[[Path], Graph]] = {
    "imdb": imdb,
    "acm": acm,
    "dblp": dblp,
    "amazon-video": amazon_video,
}
