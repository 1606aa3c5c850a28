"""The results as Markdown."""

from __future__ import annotations

from comparison.results import FINISHED, Results, Row, Run

COLUMNS = {"step_ms": "Epoch", "command_ms": "Command", "host_mb": "Memory", "device_mb": "GPU memory"}
TIMES = "\N{MULTIPLICATION SIGN}"
PARTIAL = "†"


def rounded(value: float) -> str:
    """Timings vary too much for more digits to mean anything."""
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def quantity(figure: str, value: float) -> str:
    if figure.endswith("_mb"):
        return f"{value:,.0f} MiB"
    return f"{rounded(value)} ms" if value < 999.5 else f"{rounded(value / 1e3)} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}{TIMES}" if ratio >= 9.95 else f"{ratio:.1f}{TIMES}"


def partial_mark(row: Row) -> str:
    return "" if all(peer.outcome == FINISHED for peer in row.peers) else f" {PARTIAL}"


def table(lines: list[list[str]]) -> str:
    rows = ["| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines]
    return "\n".join([rows[0], "|---" * len(lines[0]) + "|", *rows[1:]])


def ratio_cell(row: Row, figure: str) -> str:
    peer, ratio = row.best_peer(figure), row.ratio(figure)
    return f"{times(ratio)} {peer.name}" if peer and ratio else ""


def run_cells(run: Run, figures: list[str]) -> list[str]:
    if run.outcome != FINISHED:
        return [run.summary] + [""] * (len(figures) - 1)
    return [quantity(figure, run.figures[figure]) if figure in run.figures else "" for figure in figures]


def markdown(results: Results) -> str:
    on_gpu = any("device_mb" in row.ours.figures for row in results.rows)
    figures = [figure for figure in COLUMNS if on_gpu or figure != "device_mb"]
    titles = [COLUMNS[figure] for figure in figures]
    ratios, runs = [["Model", "Set", "Work", *titles]], [["Model", "Set", "Run by", *titles]]
    for row in results.rows:
        names = [row.title, f"`{row.data_set}`"]
        cells = [ratio_cell(row, figure) for figure in figures]
        ratios.append([*names, row.work + partial_mark(row), *cells])
        runs.append([*names, row.ours.name, *run_cells(row.ours, figures)])
        runs += [["", "", peer.name, *run_cells(peer, figures)] for peer in row.peers]
    parts = [f"On {results.machine}. Each ratio is the best peer's figure over metafuse's.", table(ratios)]
    if any(map(partial_mark, results.rows)):
        parts.append(f"{PARTIAL} Not every peer ran; see below.")
    versions = "; ".join(results.versions.values())
    return "\n\n".join([*parts, table(runs), *([f"Peers: {versions}."] if versions else [])])
