"""From measured rows to the tables of docs/benchmarks.md."""

import importlib
import inspect
import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import psutil
from threadpoolctl import threadpool_info

from . import accuracy
from .harness import LIMIT, Comparison, Measured

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
MARK = "<!-- `python run.py benchmark --write` replaces everything below this line. -->"

_AGAINST_PEER = """| Routine | Size | Time | Memory | Peer | Peer's time | Ratio | Target |
| --- | --- | --: | --: | --- | --: | --: | --- |"""
_AGAINST_LIMIT = """| What | How | Time | Memory | Limit |
| --- | --- | --: | --: | --- |"""


class Row(NamedTuple):
    """A comparison without its data. If it was not ``measured``, ``reason`` says why."""

    heading: str
    routine: str
    size: str
    peer_name: str
    scaled: bool
    target: float
    measured: Measured | None
    reason: str

    @classmethod
    def of(
        cls, heading: str, job: Comparison, measured: Measured | None, reason: str = ""
    ) -> "Row":
        scaled = job.peer_share < 1
        return cls(
            heading, job.routine, job.size, job.peer_name, scaled, job.target, measured, reason
        )

    @property
    def met(self) -> bool:
        return self.measured is not None and self.measured.peer >= self.target * self.measured.ours

    def line(self) -> str:
        """Return the row in Markdown."""
        time = memory = peer = ratio = ""
        verdict = f"**not timed**: {self.reason}"
        if self.measured is not None:
            ours, theirs, megabytes = self.measured
            time, peer, ratio = _duration(ours), _duration(theirs), _rounded(theirs / ours)
            memory = "" if megabytes is None else f"{_rounded(max(megabytes, 0.01))} MB"
            goal = peer if self.peer_name == LIMIT else f"{self.target:,g}"
            verdict = f"{goal}: {'met' if self.met else '**missed**'}"
        beside = [self.peer_name, peer + "\\*" * self.scaled, ratio] * (self.peer_name != LIMIT)
        return "| " + " | ".join([self.routine, self.size, time, memory, *beside, verdict]) + " |"


def write_page(rows: list[Row], seed: int, page: Path = PAGE) -> None:
    """Replace the page's tables, and keep the text above them."""
    parts = [page.read_text("utf-8").partition(MARK)[0] + MARK]
    parts += ["## This run", f"Seed {seed}, on {_machine()}."]
    missed, absent = [row for row in rows if not row.met], without_row(rows)
    if absent:
        parts += [f"These have no row: {', '.join(f'`{name}`' for name in absent)}."]
    else:
        parts += ["Every public function and command has a row."]
    parts[-1] += f" Of the {len(rows)} rows, {len(rows) - len(missed)} meet their target."
    parts += ["These do not:", *_tables(missed)] * bool(missed)
    for heading, own in groupby(rows, lambda row: row.heading):
        parts += [f"## {heading}", *_tables(own)]
    parts += ["## Accuracy in the tails", accuracy.table()]
    page.write_text("\n\n".join(parts) + "\n", "utf-8")


def without_row(rows: list[Row]) -> list[str]:
    """Return the public functions and commands that no row names."""
    public = [f"coursekit {name}" for name in ("start", "release", "refresh", "grade", "site")]
    for part in ("", "simulate.", "datasets.", "plots.", "widgets.", "homework."):
        module = importlib.import_module(f"coursekit.{part}".rstrip("."))
        public += [
            part + name for name in module.__all__ if inspect.isfunction(getattr(module, name))
        ]
    public.remove("datasets.read_table")
    named = " ".join(row.routine for row in rows)
    return [name for name in public if not re.search(rf"`{re.escape(name)}\b", named)]


def _tables(rows: Iterable[Row]) -> list[str]:
    lines: dict[str, list[str]] = {}
    for row in rows:
        header = _AGAINST_LIMIT if row.peer_name == LIMIT else _AGAINST_PEER
        lines.setdefault(header, [header]).append(row.line())
    return ["\n".join(table) for table in lines.values()]


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    kernels = {blas["architecture"] for blas in threadpool_info() if blas.get("architecture")}
    packages = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "SciPy", "scikit-learn"))
    return (
        f"{platform.system()} with {os.cpu_count()} cores "
        f"({model[1] if model else platform.machine()}) and "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Python {platform.python_version()}, "
        f"{packages}" + "".join(f", OpenBLAS's {name} kernels" for name in sorted(kernels))
    )


def _duration(seconds: float) -> str:
    return f"{_rounded(1000 * seconds)} ms" if seconds < 1 else f"{_rounded(seconds)} s"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}' if value >= 1 else f'{value:.2g}'):,.10g}"
