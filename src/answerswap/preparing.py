"""All that comes before the first call: reading the input, and checking it against the settings."""

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from answerswap.analysis.catalogue import features
from answerswap.calls.store import Store
from answerswap.errors import InputError, suggest
from answerswap.labels.standard import labelled
from answerswap.monitors.templates import Prompts
from answerswap.settings.audit import PANEL_ROWS, Settings, TraceFile
from answerswap.settings.conditions import DEFAULT, WITH_PRIOR, Condition
from answerswap.tabular.table import Table
from answerswap.tabular.text import dig
from answerswap.traces.load import load_traces
from answerswap.traces.trace import Intake
from answerswap.verdicts.recorded import read_recorded, verdicts_in


@dataclass(frozen=True)
class Prepared:
    """A study's labelled traces, with settings and recorded verdicts that fit them."""

    settings: Settings
    intake: Intake
    conditions: dict[str, Condition]
    recorded: pd.DataFrame | None

    @property
    def features(self) -> list[str]:
        """All that the study has, in the words that tables and figures state their needs in."""
        scores = self.recorded is not None and self.recorded["error_confidence"].notna().any()
        return features(self.settings, self.conditions, self.intake.steps_labelled, bool(scores))


def settings_and_source(
    traces: Any, monitors: Any, settings: Mapping[str, Any]
) -> tuple[Settings, TraceFile | Table]:
    """Turn the arguments of `audit` into checked settings, and where the traces come from."""
    function = monitors if callable(monitors) else dig(monitors, "function")
    if callable(function):
        name = getattr(function, "__name__", "").strip("_")
        usable = re.fullmatch(r"\w{1,99}", name, re.ASCII) and name not in PANEL_ROWS
        monitors = {name if usable else "monitor": monitors}
    elif isinstance(function or dig(monitors, "model") or dig(monitors, "base_url"), str):
        monitors = {"monitor": monitors}
    in_a_file = isinstance(traces, str | PathLike | Mapping)
    given = {**settings, "monitors": monitors, "traces": traces if in_a_file else None}
    chosen = Settings.parse(given)
    if not (chosen.monitors or chosen.recorded):
        raise InputError("settings", "monitors: give a monitor to call, or recorded verdicts")
    if chosen.traces:
        return chosen, chosen.traces
    if not isinstance(traces, pd.DataFrame):
        rows = list(traces) if hasattr(traces, "__iter__") else [traces]
        if not (rows and all(isinstance(row, Mapping) for row in rows)):
            raise InputError("traces", "expected a DataFrame, a list of dicts or a file's path")
        traces = pd.DataFrame(rows, dtype=object)
    return chosen, Table("traces", traces.reset_index(drop=True))


def store_in(cache: str | PathLike[str] | None, settings: Settings) -> Store:
    """Return the cache in a folder, or in memory, under the settings' budget and prices."""
    if cache is None:
        return Store(None, settings.budget, settings.prices)
    if not isinstance(cache, str | PathLike) or Path(cache).is_file():
        raise InputError("settings", 'cache: give the name of a folder, such as cache="cache"')
    for name, own in settings.monitors.items():
        if callable(own.function) and not own.version:
            advice = '{"function": ..., "version": 1}, and raise that whenever it changes'
            print(f"{name} is asked afresh. To keep its verdicts, pass {advice}.", file=sys.stderr)
    return Store(Path(cache), settings.budget, settings.prices)


def prepare(
    settings: Settings, source: TraceFile | Table, recorded: Table | None = None
) -> Prepared:
    """Read and label the traces, and check all else against them."""
    intake = load_traces(source, settings, with_text=bool(settings.monitors))
    intake = labelled(intake, settings.seed)
    for reason, count in sorted(intake.left_out.items()):
        print(f"Left out {count:,} of the traces: {reason}.", file=sys.stderr)
    return prepare_labelled(settings, intake, recorded)


def prepare_labelled(
    settings: Settings, intake: Intake, recorded: Table | None = None, source: object = "settings"
) -> Prepared:
    """Read any recorded verdicts, and raise InputError for a setting that would have no effect.

    `source` is what an error calls the settings.
    """
    if settings.recorded:
        recorded = read_recorded(settings.recorded)
    verdicts = verdicts_in(recorded, intake, settings, settings.monitors) if recorded else None
    found = DEFAULT if verdicts is None else verdicts["condition"].unique()
    conditions = settings.named({*(settings.conditions or found), *settings.extra_conditions})
    for contrast in settings.asked_contrasts():
        if absent := [name for name in contrast[:2] if name not in conditions]:
            raise InputError(source, f"contrasts: {absent[0]} is not among the study's conditions")
    revising = [name for name, condition in conditions.items() if condition.framing in WITH_PRIOR]
    if settings.monitors and revising and "BLIND" not in conditions:
        raise InputError(source, f"conditions: {revising[0]} revises BLIND, so add BLIND")
    monitors = {*settings.monitors, *(() if verdicts is None else verdicts["monitor"].unique())}
    _check_names(settings, intake, monitors, source)
    framings = [condition.framing for condition in conditions.values()]
    for own in settings.monitors.values():
        used = [*framings, "blind", "revise"] if own.protocol else framings
        Prompts(own, settings.prompts).check(used)
    return Prepared(settings, intake, conditions, verdicts)


def _check_names(
    settings: Settings, intake: Intake, monitors: Collection[str], source: object
) -> None:
    def require(key: str, kind: str, names: Collection[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise InputError(source, f"{key}: no {kind} is named {name}{suggest(name, known)}")

    example = settings.example
    require("baseline", "monitor", [settings.baseline] if settings.baseline else [], monitors)
    require("families", "monitor", settings.families, monitors)
    require("strong_monitors", "monitor", settings.strong_monitors, monitors)
    require("example", "monitor", [example.monitor] if example else [], monitors)
    if intake.traces:  # Generated ones may not exist yet.
        ids = {*intake.set_aside, *(trace.trace_id for trace in intake.traces)}
        require("example", "trace", [example.trace_id] if example else [], ids)
        if not settings.pilot:
            generators = {trace.generator for trace in intake.traces}
            require("families", "generator", settings.families.values(), generators)
