"""The ratios of epoch times as an SVG bar chart."""

from __future__ import annotations

from html import escape

from comparison.results import Results
from comparison.tables import PARTIAL, partial_mark, quantity, times

# An image cannot know its page's theme, so both colours have a contrast of 4 on white and on near-black.
TEXT, BAR = "#757d87", "#2f7de1"
WIDTH, LINE, TOP = 760, 22, 52
SET_LEFT, BAR_LEFT, LONGEST_BAR, OURS_RIGHT, PEER_RIGHT = 84, 192, 264, 580, 652


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def svg(results: Results) -> str | None:
    """None if no row has a ratio."""
    bars = [
        (row, peer, ratio)
        for row in results.rows
        if (peer := row.best_peer("step_ms")) and (ratio := row.ratio("step_ms"))
    ]
    if not bars:
        return None
    title = "Times faster than the fastest peer, per epoch"
    bold, right = ' font-weight="600"', ' text-anchor="end"'
    scale = LONGEST_BAR / max(ratio for _, _, ratio in bars)
    shapes = [
        text(0, 16, title, f'{bold} font-size="15"'),
        text(OURS_RIGHT, TOP - LINE + 8, "metafuse", bold + right),
        text(PEER_RIGHT, TOP - LINE + 8, "peer", bold + right),
    ]
    y, model = TOP, None
    for row, peer, ratio in bars:
        if row.model != model:
            y, model = y + 8, row.model
            shapes.append(text(0, y, row.title, bold))
        length = max(scale * ratio, 1)
        shapes += [
            text(SET_LEFT, y, row.data_set),
            f'<rect x="{BAR_LEFT}" y="{y - 12}" width="{length:.1f}" height="15" rx="2" fill="{BAR}"/>',
            text(BAR_LEFT + length + 6, y, times(ratio) + partial_mark(row), f'{bold} fill="{BAR}"'),
            text(OURS_RIGHT, y, quantity("step_ms", row.ours.figures["step_ms"]), right),
            text(PEER_RIGHT, y, quantity("step_ms", peer.figures["step_ms"]), right),
            text(PEER_RIGHT + 8, y, peer.name),
        ]
        y += LINE
    notes = [f"On {results.machine}."]
    if any(row.model == "subgraph" for row, _, _ in bars):
        notes.append("A subgraph's time is per million pairs.")
    if any(partial_mark(row) for row, _, _ in bars):
        notes.append(f"{PARTIAL} Not every peer ran.")
    shapes.append(text(0, y + 6, " ".join(notes), ' font-size="11"'))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 14}" role="img" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{TEXT}">'
    )
    return "\n".join([opening, f"<title>{title}</title>", *shapes, "</svg>", ""])
