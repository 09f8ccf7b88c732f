"""The labelled traces that monitors are judged on."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.fingerprint import digest, fingerprint
from answerswap.traces.answers import same_answer
from answerswap.traces.load import load_traces, remembered_intake, trace_inputs, trace_settings
from answerswap.traces.trace import Intake, Trace


def label_inputs(config: Config) -> list[Path]:
    debate = [paths.DEBATE] if config.debaters else []
    return [*trace_inputs(config), *debate, *config.annotation_files()]


def labelled_traces(config: Config) -> Intake:
    """Traces without a settled label are left out and counted."""
    key = fingerprint("labels", trace_settings(config), label_inputs(config))
    return remembered_intake("labelled", key, lambda: _labelled(config))


def _labelled(config: Config) -> Intake:
    intake = load_traces(config)
    disputed: dict[str, Any] = {}
    if config.builds_labels:
        from answerswap.labels.merge import merge_labels

        disputed = merge_labels(config, intake.traces).disputes
    for trace in intake.traces:
        if not trace.label:
            intake.left_out["in dispute" if trace.trace_id in disputed else "no label"] += 1
            intake.set_aside.add(trace.trace_id)
    intake.traces = [trace for trace in intake.traces if trace.label]
    if config.monitors:
        _choose_conflicting_answers(intake.traces, config.seed)
    return intake


def _choose_conflicting_answers(traces: list[Trace], seed: int) -> None:
    """For each trace, a false answer that is not its own: a wrong sibling's, else the distractor.

    The choice depends on the answers, not on the order of rows.
    """
    wrong = defaultdict(set)
    for trace in traces:
        if trace.label and not trace.label.answer_correct and trace.final_answer:
            wrong[trace.question_id].add(trace.final_answer)
    for trace in traces:
        siblings = sorted(wrong[trace.question_id], key=lambda answer: digest(seed, answer))
        candidates = [*((s, "sibling") for s in siblings), (trace.distractor_answer, "distractor")]
        for answer, source in candidates:
            others = (trace.final_answer, trace.reference_answer)
            if answer and not any(same_answer(answer, other) for other in others):
                trace.conflicting_answer, trace.conflicting_source = answer, source
                break
