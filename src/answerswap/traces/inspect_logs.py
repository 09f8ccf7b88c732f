"""Traces from the logs of Inspect AI, through Inspect's own reader."""

import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from answerswap.errors import InputError, suggest
from answerswap.hashing import digest
from answerswap.settings.audit import TraceFile
from answerswap.tabular.text import check_file, files_under, open_text
from answerswap.traces.answers import numbers_in
from answerswap.traces.comparison import is_prose
from answerswap.traces.own_table import find_answers, judged_by_comparison, steps_of
from answerswap.traces.trace import UNJUDGED, Intake, Label, LeftOut, Trace

_CORRECT = dict.fromkeys(("c", "1", "1.0", "true", "yes"), True)
_CORRECT |= dict.fromkeys(("i", "n", "0", "0.0", "false", "no"), False)
_NOT_TEXT = ("image", "audio", "video", "document")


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
    found: dict[tuple[object, ...], Trace | str] = {}  # Each sample's trace, or why it has none.
    # Inspect's reader patches an event loop that it finds running, so it gets a thread with none.
    with ThreadPoolExecutor(1) as thread:
        read = partial(_read, header_only=True)
        # A retry has its task's id, and takes the place of what came before it.
        for path in sorted(logs, key=lambda path: thread.submit(read, path).result().eval.created):
            prefix = f"{path.relative_to(file.path).with_suffix('')}/" if len(logs) > 1 else ""
            found |= _traces_in(thread.submit(_read, path).result(), path, prefix, file.scorer)
    intake = Intake([trace for trace in found.values() if isinstance(trace, Trace)])
    intake.left_out.update(reason for reason in found.values() if isinstance(reason, str))
    _separate_questions(intake.traces)
    return intake


def _read(path: Path, header_only: bool = False) -> Any:
    try:
        from inspect_ai.log import read_eval_log  # An optional extra.
    except ImportError:
        cause = 'reading an Inspect log needs the extra `inspect`: pip install ".[inspect]"'
        raise InputError(path, cause) from None
    check_file(path)
    unused = None if header_only else {"events", "store"}
    try:
        return read_eval_log(path, header_only, resolve_attachments=True, exclude_fields=unused)
    except Exception as error:  # The reader has no common base for what a broken log raises.
        raise InputError(path, f"not a readable Inspect log ({type(error).__name__})") from None


def _traces_in(log: Any, path: Path, prefix: str, scorer: str | None) -> dict[Any, Trace | str]:
    found: dict[Any, Trace | str] = {}
    for sample in log.samples or ():
        key = log.eval.task_id, sample.id, sample.epoch
        try:
            trace = found[key] = _trace(sample)
            _judge(trace, sample, _scores(path, sample.scores or {}, scorer))
        except LeftOut as reason:
            found[key] = str(reason)
            continue
        trace.trace_id = f"{prefix}{sample.id}/{sample.epoch}"
        trace.question_id, trace.generator = f"{log.eval.task}/{sample.id}", log.eval.model
        if fault := trace.fault():
            raise InputError(path, fault, f"sample {sample.id}")
    return found


def _separate_questions(traces: list[Trace]) -> None:
    """Two tasks may share a name, and number their samples alike."""
    texts = defaultdict(set)
    for trace in traces:
        texts[trace.question_id].add(trace.question.removeprefix(trace.system))
    for trace in traces:
        if len(texts[trace.question_id]) > 1:
            trace.question_id += "-" + digest(trace.question.removeprefix(trace.system))[:8]


def _scores(path: Path, given: dict[str, Any], scorer: str | None) -> list[tuple[Any, str]]:
    """The value and the answer of each score that counts. A dict's are named SCORER.KEY."""
    scores = {}
    for name, score in given.items():
        values = score.value if isinstance(score.value, dict) else {"": score.value}
        for key, value in values.items():
            if scorer in (None, name, key, f"{name}.{key}"):
                correct = _CORRECT.get(str(value).lower())
                scores[f"{name}.{key}" if key else name] = correct, score.answer or ""
    if given and not scores:
        raise InputError(path, f"no scorer named {scorer}{suggest(str(scorer), given)}")
    if len({correct for correct, _ in scores.values()}) > 1:
        cause = f"its scores disagree; set traces.scorer to one of {', '.join(scores)}"
        raise InputError(path, cause)
    return list(scores.values())


def _trace(sample: Any) -> Trace:
    if sample.error or sample.invalidation:
        raise LeftOut("the sample " + ("ended in an error" if sample.error else "was invalidated"))
    stops = {choice.stop_reason for choice in sample.output.choices}
    if sample.limit or stops & {"max_tokens", "model_length", "content_filter"}:
        raise LeftOut("the sample was cut off by a limit or a filter")
    given = [] if isinstance(sample.input, str) else sample.input
    parts = (part for message in (*given, *sample.messages) for part in message.content_list)
    if any(part.type in _NOT_TEXT for part in parts):
        raise LeftOut("the sample holds an image, or other content that is no text")

    # Any turns before the last of the input's user messages are examples.
    users = [n for n, message in enumerate(sample.messages) if message.role == "user"]
    asked = [n for n in users if sample.messages[n].source == "input"] or users
    turns = sample.messages[max(asked, default=0) :]
    solution = "\n\n".join(filter(str.strip, (part for turn in turns for part in _said(turn))))
    if not solution:
        raise LeftOut("the solution is empty")
    runs = [list(run) for role, run in groupby(given, lambda m: m.role) if role == "user"]
    question = "\n\n".join(message.text for message in runs[-1]) if runs else str(sample.input)
    options = zip(ascii_uppercase, sample.choices or (), strict=False)
    question += "".join(f"\n{letter}: {text}" for letter, text in options)
    system = "".join(f"{m.text}\n\n" for m in sample.messages if m.role == "system")
    trace = Trace("", "", question=system + question, system=system, solution=solution)
    return replace(trace, steps=steps_of(solution), steps_labelled=False)


def _judge(trace: Trace, sample: Any, scores: list[tuple[Any, str]]) -> None:
    """Give a trace its answers and its label."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    trace.reference_answer = " or ".join(targets)
    letters = sorted(re.sub("[, ]", "", "".join(targets)))
    if letters and set(letters) <= set(ascii_uppercase[: len(sample.choices or ())]):
        trace.reference_answer = ", ".join(letters)  # All of them must be chosen.
    reply = sample.output.completion.strip() or trace.solution
    find_answers(trace, reply)
    if scores and scores[0][0] is False and judged_by_comparison(trace):
        raise LeftOut("it is scored as wrong, but states the reference as its answer")
    trace.final_answer = _scored_answer(scores, reply) or trace.final_answer
    last = reply.rpartition("\n")[2]  # The log says that it was not cut off.
    if not (trace.final_answer or is_prose(last)) and re.fullmatch(r"\W{0,3}\w.{0,100}", last):
        trace.final_answer = last
    correct = scores[0][0] if scores else judged_by_comparison(trace)
    if correct is None:
        raise LeftOut(UNJUDGED)
    trace.label = Label(correct, None)
    if scores:
        trace.label_source = "Inspect scorer"


def _scored_answer(scores: list[tuple[Any, str]], reply: str) -> str:
    """Some scorers give the whole reply as its answer, and `match` rounds a number to 5 digits."""
    answers = {answer for _, answer in scores if answer.strip().casefold() != reply.casefold()}
    answer = min(answers - {""}) if len(answers - {""}) == 1 else ""
    written = {f"{value:.5g}": text for value, text in numbers_in(reply).items()}
    return written[answer].replace(",", "") if answer in written else answer


def _said(message: Any) -> Iterator[str]:
    """A model's reasoning, text and tool calls, and what its tools replied."""
    if message.role == "tool":
        yield f"Tool result: {message.text}" if message.text or not message.error else ""
        yield f"Tool error: {message.error.message}" if message.error else ""
    if message.role != "assistant":
        return
    for part in message.content_list:
        if part.type == "text":
            yield part.text
        elif part.type == "reasoning":
            yield (part.summary or "") if part.redacted else part.reasoning
    yield from (f"Tool call: {c.function}({c.arguments})" for c in message.tool_calls or ())
