"""What a run would send, and what it would cost."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from answerswap.calls.batch import ASSUMED_REPLY_TOKENS, Batch, Planned
from answerswap.calls.caller import Caller
from answerswap.labels.debate import debates, double_roles
from answerswap.labels.standard import labelled_traces
from answerswap.launch.outline import checked_conditions
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.tabular.text import read_records
from answerswap.traces.generate import generation
from answerswap.verdicts.eligibility import intake_account
from answerswap.verdicts.monitor import LiveMonitor


def plan_lines(config: Config) -> Iterator[str]:
    """A stage can be counted only once the one before it has run."""
    conditions = checked_conditions(config)
    yield from double_roles(config)
    generated = {paths.generated(name): generation(config, name) for name in config.generators}
    yield from _described(generated.values())
    if not _written(generated):
        yield f"\nLater stages can be planned after `answerswap run DIR {paths.ANNOTATE}`."
        return
    debated = {paths.DEBATE: debates(config)} if config.debaters else {}
    yield from _described(debated.values())
    if not _written(debated):
        yield f"\nMonitors can be planned after `answerswap run DIR {paths.LABELS}`."
        return
    yield "Traces:"
    for note, count in intake_account(config, labelled_traces(config), conditions):
        yield f"{count:>7}  {note}"
    yield from _described(LiveMonitor(config, name).batch(conditions) for name in config.monitors)
    if not any(config.roles.values()):
        yield "\nNothing to send: this study calls no model."


def _written(outputs: dict[Path, Batch[Any]]) -> bool:
    """Whether each file holds what its batch would write today."""
    return all(
        path.exists()
        and len(results := batch.replay()) == len(batch.tasks)
        and [r["trace_id"] for r in results.values()]
        == [r["trace_id"] for _, r in read_records(path)]
        for path, batch in outputs.items()
    )


def _described(batches: Iterable[Batch[Any]]) -> Iterator[str]:
    for batch in batches:
        planned = batch.plan()
        order = list(dict.fromkeys(task.question_id for task in batch.tasks))
        unfinished = set().union(*(row.open_questions for row in planned))
        complete = next(
            (n for n, question in enumerate(order) if question in unfinished), len(order)
        )
        for caller in batch.callers:
            yield f"\n{caller.name}: the first {complete} of {len(order)} questions are complete"
            if rows := [row for row in planned if row.caller is caller]:
                yield from _table(caller, rows)


def _table(caller: Caller, rows: list[Planned]) -> Iterator[str]:
    usages = [row.usage() for row in rows]
    columns = {
        "calls": [row.cached + row.to_send for row in rows],
        "cached": [row.cached for row in rows],
        "to send": [row.to_send for row in rows],
        "tokens in": [round(usage.input) for usage in usages],
        "tokens out": [round(usage.output) for usage in usages],
    }
    frame = pd.DataFrame(columns, [row.kind for row in rows])
    frame.loc["total"] = frame.sum()
    if price := caller.settings.price:
        costs = [usage.cost(price) for usage in usages]
        frame["cost"] = [f"{cost:,.4f}" for cost in (*costs, sum(costs))]
    yield frame.to_string()
    if any(row.to_send for row in rows) and not caller.backend.takes_argument:
        basis = (
            f"projected from {len(caller.used())} cached replies"
            if caller.used()
            else f"guessed, at {ASSUMED_REPLY_TOKENS} a reply; a pilot will measure them"
        )
        yield f"Tokens still to send are {basis}."
    if any(row.to_send and row.kind in ("STEP", "debate") for row in rows):
        yield "STEP and debates stop early, so their counts are upper limits."
    if price:
        yield f"Spent so far: {caller.cache.usage.cost(price):,.4f}"
