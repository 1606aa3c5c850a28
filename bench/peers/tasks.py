"""The losses and test scores of the two tasks. Only the scores need scikit-learn."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, logsigmoid

Embeddings = dict[str, Tensor]


class Classification(nn.Module):
    """A stratified 1:1:8 split. The paper's scores: a linear SVM and k-means on the test embeddings."""

    def __init__(self, target: str, labels: np.ndarray, width: int, device: str) -> None:
        super().__init__()
        self.target, self.classes = target, int(labels.max()) + 1
        self.classify = nn.Linear(width, self.classes)
        by_class = [np.random.permutation(np.flatnonzero(labels == c)) for c in range(self.classes)]
        splits = [np.split(nodes, [len(nodes) // 10, len(nodes) // 5]) for nodes in by_class]
        self.nodes, self.labels = {}, {}
        for index, part in enumerate(("train", "val", "test")):
            nodes = np.sort(np.concatenate([split[index] for split in splits]))
            self.nodes[part] = torch.as_tensor(nodes, device=device)
            self.labels[part] = torch.as_tensor(labels[nodes], device=device)

    def loss(self, z: Embeddings, part: str) -> Tensor:
        return cross_entropy(
            self.classify(z[self.target].index_select(0, self.nodes[part])), self.labels[part]
        )

    def scores(self, z: Embeddings) -> dict[str, float]:
        from sklearn import metrics
        from sklearn.cluster import KMeans
        from sklearn.model_selection import train_test_split
        from sklearn.svm import LinearSVC

        tested, truth = z[self.target][self.nodes["test"]], self.labels["test"].cpu().numpy()
        scores = {"macro_f1": metrics.f1_score(truth, self.classify(tested).argmax(1).cpu(), average="macro")}
        x = tested.cpu().numpy()
        for share in (0.2, 0.4, 0.6, 0.8):
            f1 = []
            for seed in range(10):
                fit_x, held_x, fit_y, held_y = train_test_split(x, truth, train_size=share, random_state=seed)
                predicted = LinearSVC(dual=False).fit(fit_x, fit_y).predict(held_x)
                f1.append(metrics.f1_score(held_y, predicted, average="macro"))
            scores[f"svm_macro_f1_{share}"] = np.mean(f1)
        clusters = KMeans(self.classes, n_init=10).fit_predict(x)
        scores["nmi"] = metrics.normalized_mutual_info_score(truth, clusters)
        scores["ari"] = metrics.adjusted_rand_score(truth, clusters)
        return scores


class LinkPrediction(nn.Module):
    """Dot products of users and items, on given positive and negative pairs."""

    def __init__(self, pairs: dict[str, np.ndarray], device: str) -> None:
        super().__init__()
        self.pairs = {name: torch.as_tensor(rows.T.copy(), device=device) for name, rows in pairs.items()}

    def products(self, z: Embeddings, name: str) -> Tensor:
        users, items = self.pairs[name]
        return (z["U"].index_select(0, users) * z["I"].index_select(0, items)).sum(1)

    def loss(self, z: Embeddings, part: str) -> Tensor:
        positive, negative = self.products(z, f"{part}_pos"), self.products(z, f"{part}_neg")
        return -(logsigmoid(positive).mean() + logsigmoid(-negative).mean())

    def scores(self, z: Embeddings) -> dict[str, float]:
        from sklearn import metrics

        positive, negative = self.products(z, "test_pos").cpu(), self.products(z, "test_neg").cpu()
        truth, products = [1] * len(positive) + [0] * len(negative), torch.cat([positive, negative])
        return {
            "auc": metrics.roc_auc_score(truth, products),
            "ap": metrics.average_precision_score(truth, products),
        }
