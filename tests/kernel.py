"""Start a real IPython kernel, and interrupt it as JupyterLab's stop button does."""

import os
import time
from contextlib import contextmanager, suppress

import psutil
from jupyter_client.manager import start_new_kernel

PATIENCE = 120  # seconds, after which something has hung

IMPORTS = """
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.svm import SVC
import coursekit as ck
from coursekit import *
from coursekit.simulate import *
"""


@contextmanager
def new_kernel():
    """Yield a kernel that has run IMPORTS, and that shows progress bars."""
    env = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    manager, client = start_new_kernel(PATIENCE, env=env, extra_arguments=["--log-level=ERROR"])
    try:
        kernel = Kernel(manager, client)
        kernel.run(IMPORTS)
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


class Kernel:
    """One cell at a time: `run` it to its end, or `start` it and `interrupt` it."""

    def __init__(self, manager, client):
        self.manager, self.client = manager, client
        self.process = psutil.Process(manager.provisioner.pid)

    def run(self, code):
        """Run a cell, and return the text of its value."""
        self.cell = self.client.execute(code, stop_on_error=False)
        outputs = self._outputs()
        assert "error" not in outputs, "\n".join(outputs["error"]["traceback"])
        return outputs.get("execute_result", {}).get("data", {}).get("text/plain")

    def start(self, code):
        """Start a cell, and return once it is running."""
        self.cell = self.client.execute(f"print(flush=True)\n{code}", stop_on_error=False)
        self.wait_for("stream")

    def wait_for(self, kind):
        """Return the running cell's next message of one kind, such as "display_data"."""
        outputs = self._outputs(until=kind)
        assert kind in outputs, f"The cell ended first: {outputs.get('error')}"
        return outputs[kind]

    def interrupt(self):
        """Interrupt the cell. Once the kernel is ready for another, return the error's name."""
        self.manager.interrupt_kernel()
        return self._outputs().get("error", {}).get("ename")

    def busy(self):
        """Return the kernel and its workers, as far as they compute in the next moment."""
        before = self._cpu_seconds()
        time.sleep(0.3)
        return {
            pid for pid, used in self._cpu_seconds().items() if used > before.get(pid, 0) + 0.025
        }

    def _cpu_seconds(self):
        used = {}
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                used[process.pid] = sum(process.cpu_times()[:2])
        return used

    def _outputs(self, until=None):
        outputs = {}
        while until not in outputs and outputs.get("status") != {"execution_state": "idle"}:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == self.cell:
                outputs[message["msg_type"]] = message["content"]
        return outputs
