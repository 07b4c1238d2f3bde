"""Plots every speed-up of a result file, one row for each benchmark.

usage: plot_speedups.py RESULT.json PLOT.svg
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

AHEAD, BEHIND = "#1f6feb", "#d1242f"


def main(source: Path, destination: Path) -> None:
    run = json.loads(source.read_text())
    speedups: dict[str, list[float]] = defaultdict(list)
    for row in run["results"]:
        if row["speedup"] is not None:
            speedups[row["benchmark"]].append(row["speedup"])

    figure = Figure(figsize=(8, 0.9 + 0.34 * len(speedups)), layout="constrained")
    axes = figure.subplots()
    for benchmark, values in reversed(speedups.items()):
        colours = [AHEAD if value >= 1 else BEHIND for value in values]
        axes.scatter(values, [benchmark] * len(values), c=colours, alpha=0.7, linewidths=0)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel(f"Speed-up over the fastest peer, on an {run['environment']['device']}")
    axes.grid(axis="x", alpha=0.3)
    axes.margins(y=0.1)
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpuprim"})  # Small, and the same on every run.
    figure.savefig(destination, metadata={"Date": None})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
