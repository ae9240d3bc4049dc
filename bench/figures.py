"""Interleaved runs, and the ratios of their medians."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

Figures = dict[str, float]
Runs = Mapping[str, Callable[[], Figures]]


@dataclass
class Target:
    """Without a bound, the ratio is only shown."""

    figure: str
    ours: str
    peer: str
    at_most: float | None = None

    def row(self, ours: float, peer: float) -> tuple[str, bool]:
        """A line of a Markdown table, and whether the target is met."""
        ratio = ours / peer
        is_met = ratio <= (self.at_most or ratio)
        bound = f"≤ {self.at_most:g}" if self.at_most else ""
        sides = " | ".join(
            f"{name}: {float(f'{value:.3g}'):,g}" for name, value in [(self.ours, ours), (self.peer, peer)]
        )
        return f"| {self.figure} | {sides} | {ratio:.2f} | {bound}{'' if is_met else ' **missed**'} |", is_met


@dataclass
class Group:
    runs: Runs
    targets: list[Target]
    is_slow: bool = False

    def rows(self, rounds: int) -> Iterator[tuple[str, bool]]:
        taken = [{name: run() for name, run in self.runs.items()} for _ in range(1 if self.is_slow else rounds)]
        for target in self.targets:
            yield target.row(*(median(one[name][target.figure] for one in taken) for name in [target.ours, target.peer]))
