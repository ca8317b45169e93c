"""Reach a peer: in this Python, in R, or in an environment of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..harness import Timed, Unavailable


def installed(name: str) -> Any:
    """Import a peer's module."""
    try:
        return import_module(name)
    except ImportError as error:
        raise Unavailable(f"{name} is not installed") from error


def in_r(code: str, *, packages: tuple[str, ...] = (), **arrays: Any) -> Timed:
    """Time R code on vectors and matrices, without R's start-up. Its value comes back flat.

    Quick code is repeated for half a second, since R loads and compiles functions on first use.
    """
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"suppressMessages(library({name}))" for name in packages]
        for name, values in arrays.items():
            array = np.asarray(values, dtype=float)
            array.ravel(order="F").tofile(Path(folder, name))
            lines.append(f'{name} <- readBin("{name}", "double", {array.size})')
            lines += [f"dim({name}) <- c{array.shape}"] * (array.ndim == 2)
        lines += [
            "seconds <- Inf; first <- Sys.time()",
            'since <- function(moment) as.numeric(Sys.time() - moment, units = "secs")',
            "while (since(first) < 0.5) {",
            "    began <- Sys.time()",
            f"    value <- {{ {code} }}",
            "    seconds <- min(seconds, since(began))",
            "}",
            'writeBin(c(seconds, as.numeric(unlist(value))), "result")',
        ]
        Path(folder, "job.R").write_text("\n".join(lines))
        return _run([_r_with(packages), "job.R"], folder)


def in_own_environment(script: str, **arrays: Any) -> Timed:
    """Run a script in this folder, with the packages that its header pins. It times itself."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), **arrays)
        path = str(Path(__file__).with_name(script))
        uv = [sys.executable, "-m", "uv", "--quiet"]
        if subprocess.run([*uv, "sync", "--script", path], cwd=folder).returncode:
            raise Unavailable(f"the packages of {script} could not be installed")
        return _run([*uv, "run", "--script", path], folder)


@cache
def _r_with(packages: tuple[str, ...]) -> str:
    """Return the first R on PATH that has these packages. Not all are built for one version."""
    trial = "; ".join(["NULL", *(f"library({name})" for name in packages)])
    for program in filter(None, (shutil.which("Rscript", path=p) for p in os.get_exec_path())):
        if subprocess.run([program, "-e", trial], capture_output=True).returncode == 0:
            return program
    raise Unavailable(f"no R on PATH has {' and '.join(packages)}")


def _run(command: list[str], folder: str) -> Timed:
    """Run a command that writes its seconds, and then its value, to the file "result"."""
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, cwd=folder, env=one_thread, check=True)
    result = np.fromfile(Path(folder, "result"))
    return Timed(result[0], result[1:])
