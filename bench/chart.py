"""The chart of size against read speed."""

from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.peers import OURS
from bench.results import Measurement
from bench.targets.survey import PLAIN

_OURS, _PEERS = "#c2410c", "#475569"


def draw(sizes: Measurement, times: Measurement, path: Path) -> None:
    """A point for each contestant: its geometric means over the tables. The format follows the extension."""
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    points = {
        name: (
            geometric_mean(row[PLAIN] / row[name] for row in sizes.rows.values()),
            geometric_mean(sizes.rows[table][PLAIN] / row[name] / 1e9 for table, row in times.rows.items()),
        )
        for name in times.contestants
    }
    ratios, speeds = zip(*points.values(), strict=True)
    width, height = max(ratios) * 1.22, max(speeds) * 1.1
    for name, point in points.items():
        is_crowded = any(0 < x - point[0] < width / 10 and abs(y - point[1]) < height / 40 for x, y in points.values())
        is_ours = name.startswith(OURS)
        color = _OURS if is_ours else _PEERS
        axes.scatter(*point, s=70 if is_ours else 30, color=color, zorder=2)
        weight = "bold" if is_ours else "normal"
        offset = (-12, 7) if is_crowded else (7, -3)
        axes.annotate(name, point, offset, textcoords="offset points", color=color, fontweight=weight, fontsize=9)
    axes.set(xlabel="times smaller than plain arrays", xlim=(0, width))
    axes.set(ylabel="GB of values read per second", ylim=(0, height))
    axes.set_title(f"Numeric columns of {len(sizes.rows)} real tables; up and to the right is better", fontsize=11)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
