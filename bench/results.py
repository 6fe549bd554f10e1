"""What a target measures, and how its goals are judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal

from bench.peers import OURS

Row = dict[str, float]  # By contestant. Less is better.


@dataclass(frozen=True)
class Goal:
    """A demand on the ratio rival / ours, where each table's rival is whichever of `rivals` does best on it."""

    label: str
    rivals: Sequence[str]
    mean: float  # The least geometric mean.
    worst: float = 0  # The least ratio on any one table.


@dataclass(frozen=True)
class Verdict:
    goal: Goal
    rivals: dict[str, str]  # By table.
    ratios: dict[str, float]  # By table.

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios.values())

    @property
    def worst_table(self) -> str:
        return min(self.ratios, key=self.ratios.__getitem__)

    @property
    def reached(self) -> bool:
        return self.mean >= self.goal.mean and self.ratios[self.worst_table] >= self.goal.worst


@dataclass(frozen=True)
class Measurement:
    title: str
    unit: Literal["bytes", "seconds"]
    rows: dict[str, Row]  # By table.
    goals: Sequence[Goal] = ()

    @property
    def contestants(self) -> list[str]:
        return list(next(iter(self.rows.values()), ()))

    def judge(self, goal: Goal) -> Verdict | None:
        """None if no rival of the goal took part."""
        present = [name for name in goal.rivals if name in self.contestants]
        if not present:
            return None
        rivals = {table: min(present, key=row.__getitem__) for table, row in self.rows.items()}
        return Verdict(goal, rivals, {table: row[rivals[table]] / row[OURS] for table, row in self.rows.items()})
