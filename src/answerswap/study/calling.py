"""What the jobs that call models share: their keys, their progress and their record of usage."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from answerswap.calls.caller import Caller, Work
from answerswap.calls.reads import WRITTEN
from answerswap.calls.session import Done, Session
from answerswap.calls.store import Store
from answerswap.calls.tasks import Record, T
from answerswap.errors import StudyError
from answerswap.hashing import file_digest
from answerswap.settings.models import Price
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.config_file import load_config
from answerswap.study.secrets import KEPT_BACK, sealed
from answerswap.tabular.text import write_text


def with_secrets(config: Config) -> Config:
    """Fetch what the rule could not hand over: sealed settings, and keys kept from a cluster."""
    if kept_back := os.environ.get(KEPT_BACK, "").split():
        at_start = psutil.Process().parent().environ()
        os.environ.update({name: at_start[name] for name in kept_back if name in at_start})
    opened: dict[str, Any] = {}
    for role, models in config.roles.items():
        for name in (name for name, model in models.items() if "sealed" in model.extra_body):
            now = load_config().roles[role].get(name)
            if not now or sealed(now)["extra_body"] != models[name].extra_body:
                raise StudyError(f"{name}: its settings were edited during the run; run again")
            opened.setdefault(role, dict(models))[name] = now
    return config.model_copy(update=opened)


def shared_store(config: Config, prices: dict[str, Price]) -> Store:
    """Return the study's cache, for a job that is handed the `prices` of the other models."""
    return Store(paths.CACHE, config.budget, prices | config.prices)


def _show(line: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        print(f"progress: {line}", file=sys.stderr, flush=True)


def do(work: Work[T], usage: Sequence[Path]) -> Done[T]:
    """Do the work, and write what each of its models used."""
    with Session(work.callers, _show) as session:
        [done] = session.run(work)
    for caller, file in zip(work.callers, usage, strict=True):
        record = caller.tally.provenance(done.out_of_budget)
        write_text(file, json.dumps(record | _rested_on(caller)))
        if record["unusable"]:
            print(record["unusable"])
    return done


def _rested_on(caller: Caller) -> dict[str, Any]:
    """The files that a model's results depend on, which no rule can know beforehand."""
    store, tally, reads, caches = caller.store, caller.tally, Record(), Record()
    for run in sorted({reply.run for reply in tally.replies()}):
        reads |= {name: was for name, was in store.reads[run].items() if was != WRITTEN}
    for account in sorted(tally.accounts):
        file = store.folder.file_of(account)
        # Another model's job may still be adding to its file, so only the part so far counts.
        size = None if account == caller.account else file.stat().st_size
        caches |= {str(file): (size, file_digest(file, size))} if file.exists() else {}
    return {"reads": reads, "caches": caches, "unstored": tally.unstored}


def all_of(work: Work[T], usage: Sequence[Path]) -> list[T]:
    """Do work whose results are of use only if they are complete."""
    done = do(work, usage)
    if done.out_of_budget:
        advice = "Raise budget to go on, or set pilot to fewer questions."
        raise StudyError(f"{done.out_of_budget}. {advice}")
    return [done.results[position] for position in range(len(work.tasks))]
