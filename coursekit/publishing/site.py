"""Build the course as a static site, from its stored outputs. Neither step needs a network."""

import importlib.util
import inspect
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .._notebooks import read_notebook, write_notebook

PACKAGES = ("myst_nb", "sphinx_book_theme", "sphinx-mathjax-offline")
STAMP = ".buildinfo"  # Sphinx leaves this in every site that it builds

LESSON_PARTS = {
    "Opening": range(1),
    "Part I: testing predictions": range(1, 7),
    "Part II: inference after selection": range(7, 100),
}


def build_site(root: Path, out: Path, *, solutions: bool = False) -> None:
    """Write the site to ``out``, replacing an earlier one. Any warning from Sphinx is an error."""
    if not all(importlib.util.find_spec(package) for package in PACKAGES):
        raise ValueError("Building the site needs `pip install .[site]`, or `python run.py site`.")
    if out.exists() and any(out.iterdir()) and not (out / STAMP).exists():
        raise ValueError(f"{out} holds other files. Choose a new or empty folder for the site.")
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "site")
        gather(root, source, solutions)
        options = ["--fail-on-warning", "--quiet", "--doctree-dir", str(Path(scratch, "trees"))]
        command = [sys.executable, "-m", "sphinx", *options, str(source), str(built)]
        if subprocess.run(command).returncode:
            raise ValueError("The site was not built: see the messages above.")
        _replace(out, built)


def _replace(out: Path, built: Path) -> None:
    """Remove the last build's files, solutions included, and keep any that the user added."""
    listing = out / ".coursekit-files"
    if listing.exists():
        ours = set(listing.read_text(encoding="utf-8").splitlines())
        for path in list(out.rglob("*")):
            if path.relative_to(out).as_posix() in ours:
                path.unlink()
    names = [path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()]
    shutil.copytree(built, out, dirs_exist_ok=True)
    listing.write_text("\n".join(names), encoding="utf-8")


def gather(root: Path, source: Path, solutions: bool) -> None:
    """Lay out Sphinx's sources: the docs, the notebooks, the API reference and the contents."""
    shutil.copytree(root / "docs", source, ignore=shutil.ignore_patterns(".*"))
    pages: dict[str, list[str]] = {}
    for folder in ["notebooks", "exercises"] + ["solutions"] * solutions:
        for path in sorted((root / folder).glob("*.ipynb")):
            write_notebook(_for_the_web(path), source / folder / path.name)
            pages.setdefault(folder, []).append(f"{folder}/{path.stem}")
    lessons = pages.pop("notebooks")
    contents = {
        part: [page for page in lessons if int(Path(page).name[:2]) in numbers]
        for part, numbers in LESSON_PARTS.items()
    }
    contents |= {folder.capitalize(): listed for folder, listed in pages.items()}
    trees = "".join(
        f"```{{toctree}}\n:caption: '{caption}'\n:maxdepth: 1\n\n" + "\n".join(listed) + "\n```\n\n"
        for caption, listed in contents.items()
    )
    index = source / "index.md"
    index.write_text(index.read_text("utf-8").replace("<!-- notebooks -->\n", trees), "utf-8")
    (source / "api.rst").write_text(_api_reference(), encoding="utf-8")


def _for_the_web(path: Path) -> Any:
    """Drop a master's markers, after which MyST would read the next lines as raw HTML."""
    notebook = read_notebook(path)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"<!-- (BEGIN|END) SOLUTION -->", "", cell.source)
    return notebook


def _api_reference() -> str:
    """List every public name, so that the reference cannot fall behind the package."""
    lines = ["API reference", "=============", ""]
    for name in ("", ".simulate", ".datasets", ".homework", ".plots", ".widgets"):
        module = importlib.import_module(f"coursekit{name}")
        lines += [module.__name__, "-" * len(module.__name__), ""]
        members = {key: getattr(module, key) for key in sorted(module.__all__, key=str.lower)}
        for kind, is_kind in (("function", inspect.isfunction), ("class", inspect.isclass)):
            for key in (key for key, member in members.items() if is_kind(member)):
                lines += [f".. auto{kind}:: {module.__name__}.{key}"]
                lines += ["   :members:"] * (kind == "class") + [""]
    return "\n".join(lines)
