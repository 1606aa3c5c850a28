"""Times the loading of string-id edges against pandas.read_csv plus factorize, and prints a table."""

from __future__ import annotations

import argparse
import hashlib
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MANIFEST = "edges: [{from: user, to: item, file: edges.csv, columns: [user, item]}]\n"

# The clocks start after the import, so that it is not counted against pandas.
PANDAS = """
import sys, time, pandas
cpu, wall = time.process_time(), time.perf_counter()
table = pandas.read_csv(sys.argv[1])
factors = [pandas.factorize(table[column]) for column in table]
print(sum(len(ids) for _, ids in factors), len(table), time.process_time() - cpu, time.perf_counter() - wall)
"""

ID_STYLES: dict[str, Callable[[str, int], str]] = {
    "short": lambda prefix, number: f"{prefix}{number}",
    "long": lambda prefix, number: hashlib.sha256(f"{prefix}{number}".encode()).hexdigest()[:22],
}


class Measurement(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float
    counts: list[str]

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} s, {self.wall_s:.2f} s, {self.peak_mb:.0f} MB"


def write_edges(path: Path, edges: int, style: str) -> None:
    """Ten edges a user and twenty an item, drawn uniformly, which is the worst case for caches."""
    draw = random.Random(1)
    name = ID_STYLES[style]
    users = [name("u", number) for number in range(edges // 10)]
    items = [name("i", number) for number in range(edges // 20)]
    with path.open("w") as file:
        file.write("user,item\n")
        file.writelines(f"{draw.choice(users)},{draw.choice(items)}\n" for _ in range(edges))


def measure(command: list[str]) -> Measurement:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        words = process.stdout.read().split()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    times = [float(word) for word in words[2:]] or [usage.ru_utime + usage.ru_stime, time.perf_counter() - start]
    return Measurement(times[0], times[1], usage.ru_maxrss / 1024, words[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/load_only")
    parser.add_argument("--edges", type=int, nargs="+", default=[1_000_000, 3_000_000, 10_000_000])
    parser.add_argument("--ids", choices=ID_STYLES, nargs="+", default=list(ID_STYLES))
    parser.add_argument("--repeats", type=int, default=3, help="the run with the least CPU time is shown")
    arguments = parser.parse_args()

    print("| Ids | Edges | metafuse: CPU, wall, peak | pandas: CPU, wall, peak |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "edges.csv")
        Path(folder, "graph.yaml").write_text(MANIFEST)
        commands = [[arguments.program, folder], [sys.executable, "-c", PANDAS, str(table)]]
        for style in arguments.ids:
            for edges in arguments.edges:
                # In a process of its own, since a child's peak memory starts at its parent's.
                writer = multiprocessing.Process(target=write_edges, args=(table, edges, style))
                writer.start()
                writer.join()
                runs = [[measure(command) for command in commands] for _ in range(arguments.repeats)]
                ours, theirs = (min(run[side] for run in runs) for side in (0, 1))
                if ours.counts != theirs.counts:
                    sys.exit(f"the nodes and edges differ: {ours.counts} against {theirs.counts}")
                print(f"| {style} | {edges:,} | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
