"""Running one figure's notebook with papermill."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from answerswap.errors import StudyError

# The kernel draws one figure and is killed, so collecting its garbage would be wasted time.
_START = "import gc; gc.disable(); import ipykernel.kernelapp as app; app.launch_new_instance()"
_KERNEL = [sys.executable, "-P", "-c", _START, "-f", "{connection_file}"]


def _execute(source: Path, parameters: dict[str, object]) -> Any:
    """In a kernel of this interpreter, whatever kernels the user has installed."""
    # A socket's path must be short, and TMPDIR need not be.
    with tempfile.TemporaryDirectory(dir="/tmp") as private:
        os.environ["IPYTHONDIR"] = private  # No user's start-up files, and no shared history.

        class PrivateKernel(AsyncKernelManager):
            kernel_spec = KernelSpec(argv=_KERNEL, language="python")

            def __init__(self, **options: Any) -> None:
                # Sockets in a private folder, so that parallel kernels cannot race for ports.
                super().__init__(transport="ipc", ip=f"{private}/kernel", **options)

        return papermill.execute_notebook(
            nbformat.read(source, as_version=4),
            None,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            kernel_manager_class=PrivateKernel,
            record_timing=False,
            shutdown_kernel="immediate",
        )


def run_notebook(source: Path, parameters: dict[str, object], executed: Path) -> None:
    """Run a notebook, and write it to `executed` with the same bytes every time."""
    try:
        notebook = _execute(source, parameters)
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise StudyError(f"{source}, cell {error.cell_index}: {cause}") from None
    # Times and random ids would make every run differ.
    del notebook.metadata["papermill"]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("papermill", None)
    nbformat.write(notebook, executed)
