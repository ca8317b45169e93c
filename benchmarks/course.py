"""The data sets, the homework's helpers and the course's own commands."""

import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal, stats

import coursekit as ck
from coursekit._notebooks import course_root, read_notebook
from coursekit.datasets._dataset import DATA
from coursekit.homework.checking import PRACTICE_SEED, examine
from coursekit.homework.questions import find_homework
from coursekit.publishing.pack import CONTENTS
from coursekit.publishing.site import gather
from tests.homework.harness import solution

from .harness import Comparison

ROOT = course_root()


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    yield _loader("boston.csv", lambda data, table: data.X.join(data.y).eq(table).all(axis=None))
    yield _loader("dti.csv", _is_dti)
    yield _loader("haxby.npz", _is_haxby)
    yield _loader("mice.npz", _is_mice)
    yield _scan()
    for n in (2_000, 100_000, 1_000_000):
        yield _inflation_factor(rng.normal(size=n))
    yield from _homework(f"s{rng.integers(10**6)}")
    for command in (_start, _release, _student_pack, _refresh, _site):
        with tempfile.TemporaryDirectory() as folder:
            yield command(Path(folder))


def _loader(file: str, agree: Callable[[Any, Any], Any]) -> Comparison:
    def stored() -> Any:
        if file.endswith(".csv"):
            return pd.read_csv(DATA / file)
        with np.load(DATA / file) as arrays:
            return dict(arrays)

    load = getattr(ck.datasets, f"load_{Path(file).stem}")
    return Comparison(
        routine=f"`datasets.{load.__name__}`",
        size="{:,} × {:,}".format(*load().X.shape),
        ours=load,
        peer_name="reading its file, unavoidable",
        peer=stored,
        agree=agree,
        target=0.5,
    )


def _is_dti(data: Any, table: pd.DataFrame) -> bool:
    return data.y.equals(table["ms"]) and data.X.equals(table[data.X.columns].interpolate(axis=1))


def _is_haxby(data: Any, stored: dict[str, Any]) -> bool:
    runs = np.split(stored["changes"].cumsum(axis=1).T, 12)
    expected = np.vstack([stats.zscore(signal.detrend(run, axis=0)) for run in runs])
    return np.allclose(data.X, expected) and np.array_equal(data.y, stored["stimulus"])


def _is_mice(data: Any, stored: dict[str, Any]) -> bool:
    return np.array_equal(data.X, stored["genotypes"].T[~np.isnan(stored["cd8"])])


def _scan() -> Comparison:
    mice = ck.datasets.load_mice()
    rows = mice.blocks == "discovery"
    X, y = mice.X[rows].to_numpy(), mice.y[rows].to_numpy()
    return Comparison(
        routine="`datasets.Mice.scan`, without kinship",
        size="{:,} × {:,}".format(*X.shape),
        ours=partial(mice.scan, "discovery", kinship=False),
        peer_name="a loop of `linregress`",
        peer=lambda: [stats.linregress(x, y) for x in X.T if x.std() > 0],
        agree=lambda scan, fits: np.allclose(scan["z"], [fit.slope / fit.stderr for fit in fits]),
    )


def _inflation_factor(z: Any) -> Comparison:
    return Comparison(
        routine="`datasets.inflation_factor`",
        size=f"{len(z):,} markers",
        ours=partial(ck.datasets.inflation_factor, pd.Series(z)),
        peer_name="the median of z², unavoidable",
        peer=lambda: np.median(z**2),
        agree=lambda factor, median: np.isclose(factor, median / stats.chi2.median(1)),
        target=0.5,
    )


def _homework(student_id: str) -> Iterator[Comparison]:
    seed = ck.homework.student_rng(student_id, "data").bit_generator.seed_seq.entropy
    yield Comparison(
        routine="`homework.student_rng`",
        size="one id",
        ours=partial(ck.homework.student_rng, student_id, "data"),
        peer_name="`default_rng`, unavoidable",
        peer=partial(np.random.default_rng, seed),
        agree=lambda ours, theirs: ours.random() == theirs.random(),
        target=0.5,
    )
    questions = find_homework("hw05").questions
    answers = {question.answer: solution(question.id) for question in questions}

    def progress() -> str:
        with redirect_stdout(io.StringIO()) as printed:
            ck.homework.progress("hw05", answers)
        return printed.getvalue()

    yield Comparison(
        routine="`homework.progress`",
        size=f"hw05, {len(questions)} questions",
        ours=progress,
        peer_name="its checks, unavoidable",
        peer=lambda: [examine(q, answers[q.answer], PRACTICE_SEED) for q in questions],
        agree=lambda printed, verdicts: all(v.passed and v.headline in printed for v in verdicts),
        target=0.5,
    )


def _writing(out: Path, *commands: tuple[Any, ...]) -> Callable[[], Path]:
    """Return a call that runs Python's modules beside ``out``, so as to write it from nothing."""

    def run() -> Path:
        shutil.rmtree(out, ignore_errors=True)
        for words in commands:
            command = [sys.executable, "-m", *words]
            subprocess.run(command, cwd=out.parent, check=True, capture_output=True)
        return out

    return run


def _cells(folder: Path) -> dict[str, list[Any]]:
    return {path.name: read_notebook(path).cells for path in folder.rglob("*.ipynb")}


def _start(folder: Path) -> Comparison:
    originals = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("exercises/*.ipynb")]
    options = "--ClearOutputPreprocessor.enabled=True", "--to=notebook", "--output-dir=copy"

    def shown(folder: Path) -> Any:
        cells = _cells(folder)
        return {name: [(c.source, c.get("outputs")) for c in cells[name]] for name in cells}

    return Comparison(
        routine="`coursekit start`",
        size=f"{len(originals)} notebooks",
        ours=_writing(folder / "mine", ("coursekit", "start", "mine", "--no-lab")),
        peer_name="nbconvert",
        peer=_writing(folder / "copy", ("nbconvert", *options, *originals)),
        agree=lambda ours, theirs: shown(ours) == shown(theirs) != {},
        trace_memory=False,
    )


def _release(folder: Path) -> Comparison:
    def supplied(folder: Path) -> Any:
        cells = _cells(folder)
        given = [c for name in sorted(cells) for c in cells[name]]
        assert not any("BEGIN SOLUTION" in cell.source for cell in given)
        return [
            c.source.split() for c in given if not c.metadata.get("nbgrader", {}).get("solution")
        ]

    return Comparison(
        routine="`coursekit release`",
        size=f"{_copy_masters(folder)} masters",
        ours=_writing(folder / "exercises", ("coursekit", "release")),
        peer_name="nbgrader",
        peer=_writing(folder / "release", ("nbgrader", "generate_assignment", "all", "--force")),
        agree=lambda ours, theirs: supplied(ours) == supplied(theirs) != [],
        trace_memory=False,
    )


def _copy_masters(folder: Path) -> int:
    """Put the masters where coursekit and nbgrader look for them, and count them."""
    for place in ("solutions", "source/all"):
        shutil.copytree(ROOT / "solutions", folder / place)
    return len(list(folder.glob("solutions/*.ipynb")))


def _student_pack(folder: Path) -> Comparison:
    files = {path.relative_to(ROOT) for pattern in CONTENTS for path in ROOT.glob(pattern)}
    for file in (*files, Path("README.md")):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / file, folder / file)
    parts = {file.parts[0] for file in files} - {"exercises"}

    def names(path: Path) -> set[str]:
        with zipfile.ZipFile(path) as pack:
            paths = (Path(entry.filename) for entry in pack.filelist if not entry.is_dir())
            return {path.name for path in paths if path.suffix != ".pyc"}

    return Comparison(
        routine="`coursekit release --student-pack`",
        size=f"{_copy_masters(folder)} masters, {len(files)} files",
        ours=_writing(folder / "ours", ("coursekit", "release", "--student-pack", "ours/pack.zip")),
        peer_name="nbgrader, hatchling and `zipfile`",
        peer=_writing(
            folder / "dist",
            ("nbgrader", "generate_assignment", "all", "--force"),
            ("hatchling", "build", "--target", "wheel"),
            ("zipfile", "--create", "pack.zip", "README.md", "release", "dist", *parts),
        ),
        agree=lambda ours, _: names(ours / "pack.zip") == names(folder / "pack.zip"),
        trace_memory=False,
    )


def _refresh(folder: Path) -> Comparison:
    lesson = Path(shutil.copy(ROOT / "notebooks/07_winners_curse.ipynb", folder))

    def printed(path: Path) -> list[str]:
        outputs = (o for cell in read_notebook(path).cells for o in cell.get("outputs", []))
        return "".join(o.text for o in outputs if o.get("name") == "stdout").split()

    return Comparison(
        routine="`coursekit refresh`",
        size="lesson 07",
        ours=_writing(folder / "nothing", ("coursekit", "refresh", lesson)),
        peer_name="nbconvert",
        peer=_writing(
            folder / "run", ("nbconvert", "--execute", "--to=notebook", "--output-dir=run", lesson)
        ),
        agree=lambda _, theirs: printed(lesson) == printed(theirs / lesson.name) != [],
        target=1,
        trace_memory=False,
    )


def _site(folder: Path) -> Comparison:
    gather(ROOT, folder / "source", solutions=False)

    def pages(site: Path) -> set[Path]:
        return {path.relative_to(site) for path in site.rglob("*.html")}

    return Comparison(
        routine="`coursekit site`",
        size="the whole course",
        ours=_writing(folder / "ours", ("coursekit", "site", "--out", "ours")),
        peer_name="Sphinx on the gathered sources, unavoidable",
        peer=_writing(folder / "sphinx", ("sphinx", "--quiet", "source", "sphinx")),
        agree=lambda ours, theirs: pages(ours) == pages(theirs) != set(),
        target=0.5,
        trace_memory=False,
    )
