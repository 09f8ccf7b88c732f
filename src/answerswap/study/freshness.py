"""An old result never passes for a new one: removing outputs that the study no longer supports."""

import json
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.exceptions import MissingRuleException
from snakemake.io import IOFile

from answerswap.monitors.reads import content_hash
from answerswap.study import paths

# Beside Snakemake's own records, so that the two are copied and lost together.
_RECORD = Path(".snakemake/answerswap-outputs.json")
SET_ASIDE = paths.STATE / "outdated"


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def record_outputs(workflow: Any) -> None:
    """Note which files are this folder's own work, and what each was made from."""
    with suppress(OSError):  # With no record, they are simply built again.
        if records := workflow.persistence:
            made = {
                str(f): [_stamp(f), records.input(IOFile(str(f))) or []]
                for f in paths.existing_outputs()
            }
            _RECORD.write_text(json.dumps(made))


def _usages(skip: Container[str] = ()) -> list[tuple[Path, dict[str, Any]]]:
    files = (f for f in sorted(paths.RESULTS.glob("usage/monitors/*.json")) if str(f) not in skip)
    return [(file, json.loads(file.read_bytes())) for file in files]


def budget_stops() -> list[str]:
    """Return what each monitor that reached a budget has to say."""
    return [usage["out_of_budget"] for _, usage in _usages() if usage["out_of_budget"]]


def remove_unvouched() -> None:
    """Remove the outputs that Snakemake would wrongly take for fresh.

    Those are outputs that came from elsewhere or were edited, partial verdicts, and verdicts
    whose cache, or a file that their function read, has since changed.
    """
    try:
        recorded = json.loads(_RECORD.read_bytes())
    except (OSError, ValueError):
        recorded = {}
    existing = {str(file): _stamp(file) for file in paths.existing_outputs()}
    bad = {name for name, stamp in existing.items() if recorded.get(name, [None])[0] != stamp}
    bad |= recorded.keys() - existing.keys()
    for file, usage in _usages(skip=bad):
        if usage["out_of_budget"] or any(content_hash(n) != h for n, h in usage["reads"].items()):
            bad |= {str(file), f"results/monitors/{file.stem}.jsonl"}
    # Snakemake does not rebuild a missing file while what was made from it is there.
    while more := {name for name, (_, inputs) in recorded.items() if bad & set(inputs)} - bad:
        bad |= more
    for name in bad & existing.keys():
        Path(name).unlink()


def remove_outdated(workflow: Any) -> None:
    """Before the first job, remove each output that is out of date or that no rule now makes.

    So a run that fails, or that builds one figure, leaves no old finding beside a new one.
    """
    dag, records = workflow.dag, workflow.persistence
    existing = {str(file) for file in paths.existing_outputs()}
    rebuilt = {str(file) for job in dag.needrun_jobs() for file in job.output}

    @cache
    def is_outdated(file: str) -> bool:
        try:
            job = workflow.async_run(dag.file2jobs(file))[0]
        except MissingRuleException:
            return True
        inputs = (name for name in map(str, job.input) if name.startswith(("results/", "figures/")))
        changed = records.params_changed(job) or any(records.input_changed(job))
        return (
            file in rebuilt
            or file not in existing
            or bool(changed)
            or any(map(is_outdated, inputs))
        )

    for file in [file for file in existing if is_outdated(file)]:
        Path(file).unlink()


def set_aside() -> bool:
    """Move the outputs out of sight, for input too bad to run on. Return whether there were any."""
    outputs = paths.existing_outputs()
    for file in outputs:
        (SET_ASIDE / file).parent.mkdir(parents=True, exist_ok=True)
        file.replace(SET_ASIDE / file)
    return bool(outputs)
