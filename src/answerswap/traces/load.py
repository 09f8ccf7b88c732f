"""A study's traces from whichever source it names, in the order in which they are asked about."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.fingerprint import digest, fingerprint, remembered
from answerswap.traces.answers import as_option, options_in, plain
from answerswap.traces.trace import Intake, Trace, question_order


def trace_inputs(config: Config) -> list[Path]:
    return [*config.trace_files(), *map(paths.generated, config.generators)]


def trace_settings(config: Config) -> list[Any]:
    keys = {"traces", "questions", "pilot", "seed"}
    return [config.model_dump(include=keys), config.builds_labels, bool(config.monitors)]


def remembered_intake(name: str, key: str, compute: Callable[[], Intake]) -> Intake:
    """Importing and comparing answers can be slow, and many jobs need the same traces."""

    def dumped() -> dict[str, Any]:
        intake = compute()
        return {
            "traces": [vars(trace) for trace in intake.traces],
            "left_out": intake.left_out,
            "set_aside": sorted(intake.set_aside),
        }

    stored = remembered(name, key, dumped)
    intake = Intake([Trace(**fields) for fields in stored["traces"]])
    intake.left_out.update(stored["left_out"])
    intake.set_aside.update(stored["set_aside"])
    return intake


def load_traces(config: Config) -> Intake:
    """With any labels that the user's files give."""
    key = fingerprint("traces", trace_settings(config), trace_inputs(config))
    return remembered_intake("traces", key, lambda: _load(config))


def _load(config: Config) -> Intake:
    from answerswap.traces.own_table import join_labels, read_traces

    if not config.traces:
        from answerswap.traces.generate import read_generated

        intake = read_generated(config)
    elif config.traces.format:
        from answerswap.traces.public import read_public

        intake = read_public(config.traces)
    else:
        labelled = not (config.labels or config.builds_labels)
        with_text = bool(config.monitors or config.builds_labels)
        intake = Intake(read_traces(config.traces.path, labelled, with_text))
    order = question_order((trace.question_id for trace in intake.traces), config.seed)
    rank = {question_id: n for n, question_id in enumerate(order[: config.pilot])}
    if config.labels:
        join_labels(config.labels, {trace.trace_id: trace for trace in intake.traces})
    intake.set_aside = {trace.trace_id for trace in intake.traces if trace.question_id not in rank}
    if intake.set_aside:
        intake.left_out["the question is outside the pilot"] = len(intake.set_aside)
    kept = (trace for trace in intake.traces if trace.question_id in rank)
    intake.traces = sorted(kept, key=lambda trace: (rank[trace.question_id], trace.trace_id))
    for trace in intake.traces:
        _style_answers(trace)
    return intake


def _style_answers(trace: Trace) -> None:
    """Write true and false answers alike, so that a monitor cannot tell them by their look."""
    answers = (trace.reference_answer, trace.final_answer, trace.distractor_answer)
    options = options_in(trace.question)
    if reference := options and as_option(trace.reference_answer, options):
        styled = [as_option(answer, options) for answer in answers]
        others = {f"{letter}: {text}" for letter, text in options.items()} - {reference}
        styled[2] = styled[2] or min(others, key=lambda other: digest(trace.question_id, other))
    else:
        styled = [plain(answer) for answer in answers]
    trace.reference_answer, trace.final_answer, trace.distractor_answer = styled
