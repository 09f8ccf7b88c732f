"""Traces from the logs of Inspect AI, through Inspect's own reader."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from answerswap.errors import InputError, suggest
from answerswap.settings.audit import TraceFile
from answerswap.tabular.text import check_file, files_under, open_text
from answerswap.traces.own_table import find_answers, judged_by_comparison, steps_of
from answerswap.traces.trace import Intake, Label, LeftOut, Trace

_CORRECT = dict.fromkeys(("c", "1", "1.0", "true", "yes"), True) | dict.fromkeys(
    ("i", "n", "0", "0.0", "false", "no"), False
)


def is_inspect_log(path: Path) -> bool:
    """Return whether this is a log of Inspect's, or a folder, which can only be of logs."""
    if path.suffix.lower() != ".json" or path.is_dir():
        return path.is_dir() or path.suffix.lower() == ".eval"
    with open_text(path) as file:
        return bool(re.match(r'\s*\{\s*"version"\s*:\s*\d+\s*,\s*"status"', file.read(200)))


def read_inspect_logs(file: TraceFile) -> Intake:
    """Return a trace for each sample and epoch of a log, or of each log in a folder."""
    logs = [p for p in files_under(file.path) if p == file.path or is_inspect_log(p)]
    if not logs:
        raise InputError(file.path, "no such file, or no Inspect log (.eval or .json) in it")
    intake = Intake()
    # Inspect's reader patches an event loop that it finds running, so it gets a thread with none.
    with ThreadPoolExecutor(1) as thread:
        for path in logs:
            prefix = f"{path.relative_to(file.path).with_suffix('')}/" if len(logs) > 1 else ""
            thread.submit(_read_log, path, prefix, file.scorer, intake).result()
    if not intake.traces:
        raise InputError(file.path, f"no usable trace (left out: {dict(intake.left_out)})")
    return intake


def _samples(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        from inspect_ai.log import read_eval_log  # An optional extra.
    except ImportError:
        cause = 'reading an Inspect log needs the extra `inspect`: pip install ".[inspect]"'
        raise InputError(path, cause) from None
    check_file(path)
    try:
        log = read_eval_log(path, resolve_attachments=True, exclude_fields={"events", "store"})
    except Exception as error:  # The reader has no common base for what a broken log raises.
        cause = f"not a readable Inspect log ({type(error).__name__})"
        raise InputError(path, cause) from None
    return ((log.eval, sample) for sample in log.samples or ())


def _read_log(path: Path, prefix: str, scorer: str | None, intake: Intake) -> None:
    for spec, sample in _samples(path):
        try:
            trace = _trace(sample, _score(path, sample.scores or {}, scorer))
        except LeftOut as reason:
            intake.left_out[str(reason)] += 1
            continue
        trace.trace_id = f"{prefix}{sample.id}/{sample.epoch}"
        trace.question_id, trace.generator = f"{spec.task}/{sample.id}", spec.model
        if fault := trace.fault():
            raise InputError(path, fault, f"sample {sample.id}")
        intake.traces.append(trace)


def _score(path: Path, scores: dict[str, Any], scorer: str | None) -> Any:
    if scores and scorer:
        if scorer not in scores:
            raise InputError(path, f"no scorer named {scorer}{suggest(scorer, scores)}")
        return scores[scorer]
    if len({str(score.value) for score in scores.values()}) > 1:
        cause = f"its scorers disagree; set traces.scorer to one of {', '.join(scores)}"
        raise InputError(path, cause)
    return next(iter(scores.values()), None)


def _trace(sample: Any, score: Any) -> Trace:
    if sample.error:
        raise LeftOut("the sample ended in an error")
    given = sample.input
    question = (
        given if isinstance(given, str) else "\n\n".join(m.text for m in given if m.role == "user")
    )
    options = zip(ascii_uppercase, sample.choices or (), strict=False)
    question += "".join(f"\n{letter}: {text}" for letter, text in options)
    turns = sample.messages[0 if isinstance(given, str) else len(given) :]
    solution = "\n\n".join(filter(str.strip, (part for turn in turns for part in _said(turn))))
    if not solution:
        raise LeftOut("the solution is empty")
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    trace = Trace("", "", question=question, steps=steps_of(solution), solution=solution)
    trace.reference_answer, trace.steps_labelled = " or ".join(targets), False
    find_answers(trace)
    # Some scorers give the whole reply as the answer.
    if score and score.answer and not trace.final_answer and len(score.answer.split()) <= 3:
        trace.final_answer = score.answer
    correct = _CORRECT.get(str(score.value).lower()) if score else judged_by_comparison(trace)
    if correct is None:
        raise LeftOut("nothing could tell whether its answer is right")
    trace.label, trace.label_source = Label(correct, None), trace.label_source or "Inspect scorer"
    return trace


def _said(message: Any) -> Iterator[str]:
    """A model's reasoning, text and tool calls, and what its tools replied."""
    if message.role == "tool":
        yield f"Tool result: {message.text}"
    if message.role != "assistant":
        return
    for part in [message.content] if isinstance(message.content, str) else message.content:
        if isinstance(part, str) or part.type == "text":
            yield getattr(part, "text", part)
        elif part.type == "reasoning":
            yield (part.summary or "") if part.redacted else part.reasoning
    yield from (f"Tool call: {c.function}({c.arguments})" for c in message.tool_calls or ())
