"""The frame around every script that a rule runs."""

import gc
import inspect
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import validate_call

from answerswap.errors import StudyError
from answerswap.study.freshness import record

INTERRUPTED = "interrupted. Every reply so far is cached, and the same command resumes."


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a failure that a user can mend into one line, and a failing exit status."""
    try:
        yield
    except StudyError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        raise
    except OSError as error:
        file = error.filename or "a file could not be written"
        sys.exit(f"error: {file}: {error.strerror or error}")
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(f"error: {INTERRUPTED}")


def stop_gently() -> None:
    """Treat a request to end like a first Ctrl-C, which lets paid calls land. A second does not."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1 or received.count(signal.SIGINT) == 2:
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, interrupt)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)


def run_job(main: Callable[..., None]) -> None:
    """Call `main` with those of a rule's files and values that it names, and record its outputs."""
    gc.freeze()  # No collection need search the imported libraries, not even the one at exit.
    gc.set_threshold(100_000)  # A job mostly builds up data that it keeps.
    files, values, log = sys.argv[1:]
    given = json.loads(files) | json.loads(values)
    with plain_errors():
        record(Path(log))
        stop_gently()
        launcher = int(os.environ.get("ANSWERSWAP_LAUNCHER", os.getppid()))
        threading.Thread(target=_end_with, args=[launcher], daemon=True).start()
        validate_call(main)(**{name: given[name] for name in inspect.signature(main).parameters})
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for output in given["outputs"]:
            record(Path(output))


def named(files: list[Path]) -> dict[str, Path]:
    """Return files by their names without the suffix."""
    return {file.stem: file for file in files}
