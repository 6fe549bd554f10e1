"""Measurements as Markdown."""

from collections.abc import Sequence

from bench.peers import OURS
from bench.results import Goal, Measurement

Results = Sequence[tuple[str, Measurement]]  # Each with its target's name.


def summary(results: Results) -> str:
    """One line per goal."""
    lines = [["Target", "Work", "Against", "Goal", "Geometric mean", "Worst table", "Reached"]]
    for target, measurement in results:
        for goal in measurement.goals:
            demand = f"{goal.mean:g}x" + (f", each table {goal.worst:.2g}x" if goal.worst else "")
            outcome = ["", "", "not measured"]
            if verdict := measurement.judge(goal):
                worst = f"{verdict.ratios[verdict.worst_table]:.2f}x ({verdict.worst_table})"
                outcome = [f"**{verdict.mean:.2f}x**", worst, "yes" if verdict.reached else "**no**"]
            lines.append([target, measurement.title, goal.label, demand, *outcome])
    return _table(lines, numbers=range(4, 5))


def details(target: str, measurement: Measurement) -> str:
    """One line per table: each contestant's figure, then each goal's ratio with the rival that decided it."""
    if not measurement.rows:
        return f"### {target}: {measurement.title}\n\nNot measured."
    unit, scale = ("kB", 1e-3) if measurement.unit == "bytes" else ("ms", 1e3)
    names = measurement.contestants
    verdicts = [verdict for goal in measurement.goals if (verdict := measurement.judge(goal))]
    lines = [["Table", *names, *(f"Against {verdict.goal.label}" for verdict in verdicts)]]
    for table, row in measurement.rows.items():
        ratios = [f"{v.ratios[table]:.2f}x" + (f" ({v.rivals[table]})" * (len(v.goal.rivals) > 1)) for v in verdicts]
        lines.append([table, *(_number(row[name] * scale) for name in names), *ratios])
    against_each = [measurement.judge(Goal(name, [name], 1)) if name != OURS else None for name in names]
    lines.append(["Geometric mean / ours", *(f"{v.mean:.2f}x" if v else "" for v in (*against_each, *verdicts))])
    return f"### {target}: {measurement.title} ({unit})\n\n{_table(lines, numbers=range(1, 1 + len(names)))}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _table(lines: list[list[str]], numbers: range) -> str:
    """Padded, so that it reads well in a terminal too. The columns in `numbers` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + (":" if i in numbers else "-") for i, width in enumerate(widths)]
    padded = (
        [cell.rjust(widths[i]) if i in numbers else cell.ljust(widths[i]) for i, cell in enumerate(line)]
        for line in (lines[0], rule, *lines[1:])
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
