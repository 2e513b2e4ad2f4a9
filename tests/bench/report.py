"""Tables, the plot, and their place in the manual."""

from pathlib import Path
from typing import Dict, Iterable, NamedTuple, Optional, Sequence

from methods import BenchError, Timing

BEGIN = "<!-- tests/bench/run.py writes from here -->"
END = "<!-- to here -->"
ABSENT = "–"

Timings = Dict[str, Timing]


class Target(NamedTuple):
    what: str
    limit: float
    is_ceiling: bool
    figure: Optional[float]
    peer: str = ABSENT
    lead: Optional[float] = None  # over the peer

    def cells(self) -> Sequence[str]:
        bound = f"{'at most' if self.is_ceiling else 'at least'} {self.limit:g}"
        peer = self.peer, times(self.lead)
        if self.figure is None:
            return (self.what, *peer, bound, ABSENT, "not run")
        is_met = self.figure <= self.limit if self.is_ceiling else self.figure >= self.limit
        return (self.what, *peer, bound, f"{self.figure:.2f}", "met" if is_met else "**missed**")


def percent(density: float) -> str:
    return f"{100 * density:.3g}%"


def ratio(timings: Timings, over: str, under: str) -> Optional[float]:
    if over in timings and under in timings:
        return timings[over].median / timings[under].median
    return None


def times(figure: Optional[float]) -> str:
    return ABSENT if figure is None else f"{figure:.2f}" if figure < 10 else f"{figure:.1f}"


def micros(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.1f}"


def median(timing: Optional[Timing]) -> str:
    return micros(timing.median) if timing else ABSENT


def spread(timing: Optional[Timing]) -> str:
    """The median, with the 99th percentile in brackets."""
    return f"{micros(timing.median)} ({micros(timing.p99)})" if timing else ABSENT


def table(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    grid = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    return f"### {title}\n\n{note}\n\n{grid}\n"


def targets_table(note: str, targets: Iterable[Target]) -> str:
    header = ["Figure", "Peer", "Peer ÷", "Target", "Result", "Verdict"]
    return table("Targets", note, header, (target.cells() for target in targets))


def plot(results: Dict[float, Timings], title: str, path: Path) -> bool:
    """Draws time against density. False without matplotlib."""
    try:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
    except ImportError:
        return False
    figure = Figure(figsize=(7.5, 4), dpi=100)
    FigureCanvasAgg(figure)
    axes = figure.add_subplot(111, title=title, xlabel="pixels kept", ylabel="median µs a frame")
    styles = {"OpenCV": "C1s-", "Highway": "C4d-", "NumPy": "C2^-", "nonzero": "C0o-", "read": "k:"}
    for name, style in styles.items():
        medians = [timings[name].median for timings in results.values() if name in timings]
        if medians:
            axes.semilogy(medians, style, label="plain read" if name == "read" else name)
    axes.set_xticks(range(len(results)))
    axes.set_xticklabels([percent(density) for density in results])
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.tight_layout()
    figure.savefig(str(path))
    return True


def replace_results(page: Path, results: str, first_line: str = BEGIN) -> None:
    before, begin, rest = page.read_text(encoding="utf-8").partition(first_line)
    _, end, after = rest.partition(END)
    if not begin or not end:
        raise BenchError(f"{page} lacks the lines {first_line} and {END}")
    page.write_text(f"{before}{first_line}\n\n{results}\n{END}{after}", encoding="utf-8")
