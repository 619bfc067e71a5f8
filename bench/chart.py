"""A bar chart in SVG, from the times that the families record as they run."""

import statistics
from collections.abc import Iterator
from html import escape
from pathlib import Path

from report import figure

OURS = {"cpu": "gpugrep, CPU", "gpu": "gpugrep, GPU"}

WIDTH, MARGIN, ROW = 720, 16, 20
BARS_START, LONGEST_BAR = 200, 440

# The chart has its own background, since a page's theme need not be the browser's.
STYLE = """
    svg { font: 13px sans-serif }
    text { fill: #1f2328 } .title { font-weight: bold } .note { fill: #59636e; font-size: 11px }
    .paper { fill: #fff } .peer { fill: #8c959f } .ours { fill: #0969da }
    @media (prefers-color-scheme: dark) {
        text { fill: #e6edf3 } .note { fill: #9198a1 }
        .paper { fill: #0d1117 } .peer { fill: #6e7681 } .ours { fill: #4493f8 }
    }
"""

Times = dict[str, float | None]
panels: dict[str, list[Times]] = {}


def record(panel: str, times: Times) -> None:
    """One workload's time for each peer and device. The first that has times is the baseline."""
    panels.setdefault(panel, []).append(times)


def speeds(workloads: list[Times]) -> dict[str, float]:
    """Whoever lacks a time for some workload is left out, as it could not be compared."""
    means = {}
    for who in workloads[0]:
        times = [workload.get(who) for workload in workloads]
        if all(times) and who != "auto":
            means[who] = statistics.geometric_mean(filter(None, times))
    return {who: next(iter(means.values())) / mean for who, mean in means.items()}


def text(x: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="14"{attributes}>{escape(words)}</text>'


def panel_rows(title: str, workloads: list[Times]) -> Iterator[str]:
    bars = speeds(workloads)
    if len(bars) < 2:
        return
    count = f" (geometric mean of {len(workloads)})" if len(workloads) > 1 else ""
    yield text(MARGIN, title + count, ' class="title"')
    for who, speed in bars.items():
        length = max(1, LONGEST_BAR * speed / max(bars.values()))
        kind = "ours" if who.startswith("gpugrep") or who in OURS else "peer"
        yield (
            text(BARS_START - 8, OURS.get(who, who), ' text-anchor="end"')
            + f'<rect class="{kind}" x="{BARS_START}" y="3" width="{length:.0f}" height="14"/>'
            + text(BARS_START + length + 6, f"{figure(speed)}\N{MULTIPLICATION SIGN}")
        )
    yield ""


def draw(path: Path, notes: list[str]) -> bool:
    """Returns False, and writes nothing, if there is nothing to compare."""
    rows = [row for title, workloads in panels.items() for row in panel_rows(title, workloads)]
    if not rows:
        return False
    rows += [text(MARGIN, note, ' class="note"') for note in notes]
    height = ROW * len(rows) + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img">',
        "<title>The speed of gpugrep beside its peers</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="paper" width="{WIDTH}" height="{height}" rx="6"/>',
        *(
            f'<g transform="translate(0 {MARGIN + ROW * n})">{row}</g>'
            for n, row in enumerate(rows)
            if row
        ),
        "</svg>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    return True
