#!/usr/bin/env python3
"""Redraws the tables and the chart of docs/performance.md from the comparison's --json output."""

import fileinput
import json
import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
CODEC_WORKLOADS = ("encode", "decode")
# These can lose a save in a power cut, so the chart draws them pale.
NOT_SAFE = ("vanilla", "floor")
TARGETS = {
    "quicksave": {"sqlite": 2, "redb": 2, "sqlite-lz4": 1.5, "redb-lz4": 1.5, "copy-fsync": 40},
    "quicksave-large": {"sqlite": 2, "redb": 2, "sqlite-lz4": 2, "redb-lz4": 2},
    "quicksave-many": {"copy-fsync": 100},
    "travel-save": {"sqlite": 1, "redb": 1},
    "first-save": {"copy-fsync": 2},
    "load": {"vanilla": 2},
    "quickload": {"vanilla": 20},
    "encode": {"prost": 2, "rmp-named": 5},
    "decode": {"prost": 2, "rmp-named": 5},
}


def table(head, rows, align="---:"):
    rule = ["---"] + [align] * (len(head) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, rule, *rows])


def grid(results, cell):
    """One row for each workload and one column for each system."""
    systems = list(next(iter(results.values())))
    rows = [[f"`{name}`", *(cell(row[s]) for s in systems)] for name, row in results.items()]
    return table(["", *systems], rows)


def speedup(row, peer):
    return row[peer]["p50_us"] / row["hubsave"]["p50_us"]


def targets(results):
    def verdict(name, peer, goal):
        ratio = speedup(results[name], peer)
        return ratio >= goal, f"{peer} {math.floor(ratio * 100) / 100:g}x ({goal}x)"

    rows = []
    for name, goals in TARGETS.items():
        verdicts = [verdict(name, peer, goal) for peer, goal in goals.items()]
        cells = [", ".join(text for met, text in verdicts if met == want) for want in (True, False)]
        rows.append([f"`{name}`", *cells])
    return table(["", "Met", "Missed"], rows, "---")


def faster_peers(results):
    lines = []
    for name, row in results.items():
        peers = [peer for peer in row if peer != "floor" and speedup(row, peer) < 1]
        if peers:
            gaps = ", ".join(f"{peer} {1 / speedup(row, peer):.2f}x" for peer in peers)
            lines.append(f"- `{name}`: {gaps}")
    return "\n".join(lines)


def chart(results):
    """One panel of bars for each workload, each on its own linear scale."""
    width, height, line = 290, 160, 17
    shapes = []
    for index, (name, row) in enumerate(results.items()):
        left, top = 10 + index % 2 * (width + 90), 45 + index // 2 * (height + 25)
        shapes.append(f'<text x="{left}" y="{top}" font-weight="bold">{name}</text>')
        full = 4 * row["hubsave"]["p50_us"]
        for place, (system, result) in enumerate(row.items(), 1):
            y, time = top + place * line, result["p50_us"]
            length = min(time / full, 1) * (width - 80)
            colour = "#d9480f" if system == "hubsave" else "#dee2e6" if system in NOT_SAFE else "#868e96"
            label = f"{'› ' if time > full else ''}{time:,.0f}"
            shapes += [
                f'<text x="{left + 74}" y="{y}" text-anchor="end">{system}</text>',
                f'<rect x="{left + 80}" y="{y - 10}" width="{length:.1f}" height="12" fill="{colour}"/>',
                f'<text x="{left + 84 + length:.1f}" y="{y}">{label}</text>',
            ]
    total = 35 + math.ceil(len(results) / 2) * (height + 25)
    caption = "Median µs; shorter is better. Bars marked › are cut off. Pale systems are not crash-safe."
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {total}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20">{caption}</text>',
        *shapes,
        "</svg>\n",
    ])


def main():
    results = {}
    for result in map(json.loads, fileinput.input()):
        results.setdefault(result["workload"], {})[result["system"]] = result
    saves = {name: row for name, row in results.items() if name not in CODEC_WORKLOADS}
    codecs = {name: results[name] for name in CODEC_WORKLOADS}
    parts = {
        "medians": grid(saves, lambda r: f"{r['p50_us']:,.0f}"),
        "tails": grid(saves, lambda r: f"{r['p99_us']:,.0f}"),
        "sizes": grid(
            {name: row for name, row in saves.items() if name.startswith("quicksave")},
            lambda r: f"{r['bytes_on_disk'] / 2**20:.1f}",
        ),
        "codecs": grid(codecs, lambda r: f"{r['p50_us']:,.0f}"),
        "targets": targets(results),
        "faster": faster_peers(results),
    }
    page = DOCS / "performance.md"
    text = re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{parts[found[2]]}\n{found[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")
    (DOCS / "performance.svg").write_text(chart(saves), encoding="utf-8")


if __name__ == "__main__":
    main()
