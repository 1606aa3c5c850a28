"""DeepWalk on gensim over the Amazon training graph: skip-gram tokens per second and test scores, as one JSON line.

Only skip-gram is timed, and not the walks. The vectors are saved as PREFIX.U.npy and PREFIX.I.npy, which a
manifest can name as features.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from gensim.models import Word2Vec
from sklearn import metrics

import workloads

DIM, WALK_LENGTH = 64, 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix")
    parser.add_argument("--walks", type=int, default=40, help="walks per node")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    amazon = workloads.amazon_video(Path(os.environ["METAFUSE_DATA"], "amazon-video"))
    bought = amazon.relation("UI")
    graph = sp.bmat([[None, bought], [bought.T, None]], format="csr")
    degree, random = np.diff(graph.indptr), np.random.default_rng(0)
    steps = [random.permutation(np.tile(np.flatnonzero(degree), args.walks))]
    for _ in range(WALK_LENGTH - 1):
        steps.append(graph.indices[graph.indptr[steps[-1]] + random.integers(degree[steps[-1]])])

    # Reading from a file is gensim's fastest mode: its threads then never wait for Python.
    with tempfile.NamedTemporaryFile() as corpus:
        np.savetxt(corpus.name, np.stack(steps, 1), fmt="%d")
        model = Word2Vec(
            vector_size=DIM,
            window=5,
            negative=5,
            sg=1,
            min_count=0,
            sample=0,
            workers=args.threads,
        )
        model.build_vocab(corpus_file=corpus.name)
        start = time.perf_counter()
        model.train(corpus_file=corpus.name, total_words=model.corpus_total_words, epochs=1)
        seconds = time.perf_counter() - start

    vectors = np.zeros((len(degree), DIM), np.float32)
    vectors[[int(word) for word in model.wv.index_to_key]] = model.wv.vectors
    users, items = np.split(vectors, [bought.shape[0]])
    np.save(f"{args.prefix}.U.npy", users)
    np.save(f"{args.prefix}.I.npy", items)
    tested = np.concatenate([amazon.pairs["test_pos"], amazon.pairs["test_neg"]])
    truth = np.arange(len(tested)) < len(amazon.pairs["test_pos"])
    products = (users[tested[:, 0]] * items[tested[:, 1]]).sum(1)
    scores = {
        "auc": round(metrics.roc_auc_score(truth, products), 4),
        "ap": round(metrics.average_precision_score(truth, products), 4),
    }
    tokens = WALK_LENGTH * len(steps[0])
    print(
        json.dumps({"lib": "gensim", "tokens": tokens, "tokens_per_second": round(tokens / seconds)} | scores)
    )


if __name__ == "__main__":
    main()
