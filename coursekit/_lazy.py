"""Load a package's names on first use, so that importing it is quick."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import lazy_loader


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], Any], list[str]]:
    """Return a package's ``__getattr__``, ``__dir__`` and ``__all__``, from its stub file."""
    load, listing, names = lazy_loader.attach_stub(package, file)

    def load_whole(name: str) -> Any:
        with _interrupt_held():
            return load(name)

    return load_whole, listing, names


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """Put Ctrl-C off until the end. A half-imported NumPy or SciPy stays broken until a restart."""
    handler, held = signal.getsignal(signal.SIGINT), []
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])
