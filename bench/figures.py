"""Interleaved runs, and the ratios of their medians."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

Figures = dict[str, float]
Runs = Mapping[str, Callable[[], Figures]]


@dataclass
class Target:
    """With neither bound, the ratio is only shown."""

    figure: str
    ours: str
    peer: str
    at_most: float | None = None
    at_least: float | None = None

    def row(self, ours: float, peer: float) -> tuple[str, bool]:
        """A line of a Markdown table, and whether the target is met."""
        ratio = ours / peer
        is_met = (self.at_least or 0) <= ratio <= (self.at_most or ratio)
        bound = f"≤ {self.at_most:g}" if self.at_most else f"≥ {self.at_least:g}" if self.at_least else ""
        sides = " | ".join(
            f"{name}: {float(f'{value:.3g}'):,g}" for name, value in [(self.ours, ours), (self.peer, peer)]
        )
        return f"| {self.figure} | {sides} | {ratio:.2f} | {bound}{'' if is_met else ' **missed**'} |", is_met


@dataclass
class Group:
    runs: Runs
    targets: list[Target]
    is_slow: bool = False
    # Whether only the target with the highest ratio gets a row. They must all have the same upper bound.
    shows_worst: bool = False

    def rows(self, rounds: int) -> Iterator[tuple[str, bool]]:
        taken = [{name: run() for name, run in self.runs.items()} for _ in range(1 if self.is_slow else rounds)]

        def middle(name: str, target: Target) -> float:
            return median(one[name][target.figure] for one in taken)

        measured = [(target, middle(target.ours, target), middle(target.peer, target)) for target in self.targets]
        for target, ours, peer in [max(measured, key=lambda it: it[1] / it[2])] if self.shows_worst else measured:
            yield target.row(ours, peer)
