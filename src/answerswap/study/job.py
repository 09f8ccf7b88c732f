"""The frame around every script that a rule runs."""

import argparse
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
from typing import Any, get_args, get_origin

from answerswap.errors import StudyError
from answerswap.study.config import Config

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
        sys.exit(
            f"error: {error.filename or 'a file could not be written'}: {error.strerror or error}"
        )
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
    """Call `main` with the command's options, each named and typed as one of its parameters."""
    gc.freeze()  # No collection need search the imported libraries, not even the one at exit.
    gc.set_threshold(100_000)  # A job mostly builds up data that it keeps.
    parser = argparse.ArgumentParser(description=main.__doc__)
    readers: dict[Any, Callable[[str], Any]] = {
        Config: lambda text: Config.parse(json.loads(text)),
        bool: "True".__eq__,
    }
    for name, parameter in inspect.signature(main).parameters.items():
        many = get_origin(parameter.annotation) is list
        kind = get_args(parameter.annotation)[0] if many else parameter.annotation
        option = "--" + name.replace("_", "-")
        parser.add_argument(
            option, type=readers.get(kind, kind), nargs="*" if many else None, required=True
        )
    with plain_errors():
        stop_gently()
        launcher = int(os.environ.get("ANSWERSWAP_LAUNCHER", os.getppid()))
        threading.Thread(target=_end_with, args=[launcher], daemon=True).start()
        main(**vars(parser.parse_args()))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def named(files: list[Path]) -> dict[str, Path]:
    """Return files by their names without the suffix."""
    return {file.stem: file for file in files}
