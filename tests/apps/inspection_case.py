"""Writes small graphs of papers, and reads inspect_graph's tables."""

import re

from program_case import ProgramCase


class InspectionCase(ProgramCase):
    program = "inspect_graph"

    def write_papers(self, labels, relations, split=None, more=""):
        """`relations` maps `name from to` to its pairs. Without a split, every paper is trained on."""
        self.write("labels.txt", labels)
        self.write("split.txt", split or ["train"] * len(labels))
        self.write("features.txt", [f"{paper % 7} {paper / len(labels)}" for paper in range(len(labels))])
        lines = [
            "nodes:",
            "  paper: {features: features.txt, labels: labels.txt, split: split.txt}",
            "edges:",
        ]
        for key, pairs in relations.items():
            name, start, end = key.split()
            self.write(f"{name}.txt", [f"{a} {b}" for a, b in pairs])
            lines.append(f"  - {{name: {name}, from: {start}, to: {end}, file: {name}.txt}}")
        self.write("graph.yaml", [*lines, more])

    def inspect(self, flags=""):
        return self.call(f"--data . --device cpu {flags}", program="inspect_graph").stdout

    def train_once(self, flags=""):
        """Returns what the trainer said."""
        return self.call(f"--data . --device cpu --epochs 1 {flags}", program="train_nodeclf").stderr


def section(report, heading):
    return next(part for part in report.split("\n\n") if part.startswith(heading))


def rows_of(report, heading):
    """A section's table, by each row's last cell."""
    lines = [re.split(r" {2,}", line.strip()) for line in section(report, heading).splitlines()]
    header, *rows = [cells for cells in lines if len(cells) > 1]
    return {cells[-1]: dict(zip(header, cells)) for cells in rows}


def number(cell):
    return float(cell.strip("~%"))


def chosen_by_trainer(said):
    return re.search(r"these are used: (.*);", said)[1].split(", ")
