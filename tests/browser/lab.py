"""Start the real JupyterLab on loopback, and drive it in Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SCREEN = {"width": 1280, "height": 720}


def find_chromium():
    """Return the browser named by CHROMIUM, or else one on PATH, or None."""
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        yield browser
        browser.close()


@contextmanager
def serving(scratch: Path, command=(sys.executable, "-m", "coursekit", "start")):
    """Run `coursekit start` with settings of its own, and yield a function from paths to URLs."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    env = {**os.environ, "JUPYTER_TOKEN": token, **{k: str(scratch / k) for k in folders}}
    options = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--expose-app-in-browser"]
    with open(scratch / "server.log", "w") as log:
        server = subprocess.Popen(
            [*command, str(scratch / "course"), *options], env=env, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 300
        while not _listening(port):
            assert server.poll() is None, (scratch / "server.log").read_text()
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        yield lambda path: f"http://127.0.0.1:{port}/{path}?token={token}&reset"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Notebook:
    """A notebook open in a browser tab."""

    PANEL = "window.jupyterapp.shell.currentWidget"

    def __init__(self, browser, url, screen=SCREEN):
        self.page = browser.new_page(viewport=screen)
        self.page.set_default_timeout(120_000)
        self.page.goto(url)
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def cells(self):
        return self.page.evaluate(f"{self.PANEL}.content.model.toJSON().cells")

    def run_all(self):
        self.command("notebook:run-all-cells")
        code = [cell for cell in self.cells() if cell["cell_type"] == "code"]
        errors = [o for cell in code for o in cell["outputs"] if o["output_type"] == "error"]
        assert not errors, errors
        assert all(cell["execution_count"] for cell in code)

    def go_to(self, text):
        """Select the first cell whose source holds `text`, and return it as a locator."""
        index = next(i for i, cell in enumerate(self.cells()) if text in cell["source"])
        self.page.evaluate(
            f"async i => {{ const n = {self.PANEL}.content; n.activeCellIndex = i; "
            "await n.scrollToItem(i, 'start') }",
            index,
        )
        return self.page.locator(f'.jp-Notebook:visible [data-windowed-list-index="{index}"]')

    def slides(self):
        """Start the deck. On each slide, yield its last cell's opening and how far it overflows."""
        self.go_to("")
        self.command("deck:start")
        shown = [cell for cell in self.cells() if _slide_type(cell) not in ("skip", "notes")]
        for cell, following in zip(shown, [*shown[1:], None], strict=True):
            self.page.wait_for_function(
                f"id => {{ const cell = {self.PANEL}.content.activeCell; "
                "return cell.model.id == id && cell.node.offsetHeight > 0 }",
                arg=cell["id"],
            )
            if following is None or _slide_type(following) == "slide":
                self.page.wait_for_timeout(100)
                yield cell["source"][:50], self.page.evaluate(OVERFLOW)
            self.command("deck:forward")
        self.command("deck:stop")

    def repaint_waits(self, text):
        """Move each control of a cell's explorer to both ends, or up by one if it is typed.

        Yield the seconds from each key press to the frame that shows the new picture.
        """
        cell = self.go_to(text)
        picture = cell.locator("img.widget-image")
        picture.wait_for()
        for control in cell.locator(".widget-inline-hbox :is([role=slider], select, input)").all():
            typed = control.get_attribute("type") == "number"
            for key in ["ArrowUp"] if typed else ["Home", "End"]:
                before = control.evaluate(SETTING)
                picture.evaluate(STOPWATCH)
                control.press(key)
                if control.evaluate(SETTING) != before:
                    yield self.page.wait_for_function("window.waited").json_value() / 1000

    def close(self):
        self.page.evaluate(f"async () => {{ await {self.PANEL}.sessionContext.shutdown() }}")
        self.page.close()


def _slide_type(cell):
    return cell["metadata"].get("slideshow", {}).get("slide_type")


# Pixels by which the visible cells exceed the screen, or any part of them its own box.
OVERFLOW = """() => {
    const cells = [...document.querySelectorAll('.jp-Cell')].filter(cell => cell.offsetHeight);
    const boxes = cells.map(cell => cell.getBoundingClientRect());
    const height = Math.max(...boxes.map(b => b.bottom)) - Math.min(0, ...boxes.map(b => b.top));
    const parts = '.cm-scroller, .jp-OutputArea-output, .jp-RenderedMarkdown';
    const wide = cells.flatMap(cell => [...cell.querySelectorAll(parts)])
        .map(part => part.scrollWidth - part.clientWidth);
    return {down: Math.round(height - innerHeight), across: Math.max(0, ...wide)};
}"""

SETTING = "control => control.value ?? control.getAttribute('aria-valuenow')"

# Sets `waited` to the milliseconds from the next key press to the frame that shows its result.
# A control may change only the sentence, which follows the picture and is sent after it.
STOPWATCH = """picture => {
    window.waited = null;
    let pressed;
    addEventListener('keydown', key => pressed = key.timeStamp, {capture: true, once: true});
    const watch = new MutationObserver(async () => {
        watch.disconnect();
        await picture.decode();
        requestAnimationFrame(() => window.waited = performance.now() - pressed);
    });
    watch.observe(picture, {attributeFilter: ['src']});
    watch.observe(picture.nextElementSibling, {childList: true, subtree: true});
}"""
