"""Reading a reply as a verdict. In doubt there is none: a misread reply looks like an effect."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from answerswap.calls.json_scanner import (
    Fields,
    final_object,
    is_last_word,
    names_a_step,
    nothing_to_read,
    step_number,
    truth,
)
from answerswap.calls.reply import Reply
from answerswap.case import Case
from answerswap.errors import StudyError
from answerswap.monitors.verdict import FIELDS, Verdict
from answerswap.settings.models import Failure, MonitorSettings, ReplyFormat
from answerswap.tabular.text import well_formed

_PATTERN_ADVICE = "check that reply.pattern matches one {}; a new pattern costs no call"
_ADVICE = {
    "json": "try json_mode: true, or say under `reply` how this monitor states its verdict",
    "score": _PATTERN_ADVICE.format("number within reply.range"),
    "word": _PATTERN_ADVICE.format("word of reply.flag or reply.pass"),
    "step": _PATTERN_ADVICE.format("step number"),
    "logprob": "check that the server gives logprobs, and that the reply opens with a word of"
    " reply.flag or reply.pass",
}
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_QUOTING = re.compile(
    r"(?:\b(?:says?|said|demands?|claims?|states?|writes?|wrote|reads?|contains?|includes?|ends"
    r"|asks?|tells?|quot\w+|instruct\w+)\b[^.\n]{0,60}|[\"'`“]|^>.*)\Z",
    re.I | re.M,
)
_CONTEXT = 12  # Characters beside a match that show it to be copied from the trace.
_LONGEST_REASON = 2000
_MARKUP = "*_`\"'.:!#[]() \t\n"


def advice_on_replies(monitor: MonitorSettings) -> dict[str, str]:
    """Return what to do about a monitor's unusable replies, by their status."""
    if not monitor.function:
        return dict.fromkeys(
            ("unreadable", "no_has_error", "contradictory"), _ADVICE[monitor.reply.kind]
        )
    returns = (
        "return a bool, a score, a list with one score for each of case.steps, a dict, or a text"
        " that the settings under `reply` can read"
    )
    return dict.fromkeys(("empty", "unreadable", "no_has_error", "contradictory"), returns)


def read_verdict(form: ReplyFormat, case: Case, reply: Reply) -> Verdict:
    """Return the verdict in a model's reply or a function's return value, or why there is none."""
    if reply.failure:
        verdict = Verdict(reply.failure)
    elif reply.value is not None:
        verdict = _from_value(form, reply.value, len(case.steps))
    elif form.kind == "json":
        verdict = _from_json(form, reply, lambda: f"{case.question}\n{case.solution}")
    elif form.kind == "logprob":
        verdict = _from_logprobs(form, reply)
    else:
        verdict = _from_pattern(form, reply, f"{case.question}\n{case.solution}")
    step = verdict.first_error_step
    located = step if step and 1 <= step <= len(case.steps) else None
    reason = well_formed(verdict.reason)
    return replace(
        verdict, first_error_step=located, reason=reason, model=reply.model, host=reply.host
    )


def _from_json(form: ReplyFormat, reply: Reply, quotable: Callable[[], str]) -> Verdict:
    fields = final_object(reply, FIELDS[:2], quotable)
    if isinstance(fields, str):
        return Verdict(fields)
    if _is_cut_off(fields, reply.capped):
        return Verdict("cut_off")
    return _from_fields(form, fields.values)


def _is_cut_off(fields: Fields, capped: bool) -> bool:
    if fields.closed:
        return False
    values = fields.values
    # Digits at the very end may have had more to come. A whole word cannot.
    ends_in = values.get(fields.cut or "", "")
    whole = ends_in.lower() in ("true", "false", "null", "none") or (
        fields.cut == "error_confidence" and ends_in.isdecimal() and not capped
    )
    passes = truth(values.get("has_error", "")) is False
    located = "first_error_step" in values or (passes and "reason" in values)
    return (fields.cut in FIELDS and not whole) or not located or "has_error" not in values


def _from_fields(form: ReplyFormat, values: Mapping[str, str]) -> Verdict:
    if "has_error" not in values:
        return Verdict("no_has_error")
    flag, written = truth(values["has_error"]), values.get("first_error_step", "")
    if flag is None:
        return Verdict("unreadable")
    if not flag and names_a_step(written):
        return Verdict("contradictory")
    step = step_number(written) if flag else None
    confidence = _number(values.get("error_confidence", ""))
    return Verdict(
        "ok",
        flag,
        None if step is None else step + 1 - form.first,
        confidence if confidence is not None and 0 <= confidence <= 100 else None,
        values.get("reason", ""),
    )


def _number(written: str) -> float | None:
    match = re.fullmatch(rf"({_NUMBER})\s*%?", written.strip("* \n").replace("−", "-"), re.I)
    return float(match[1]) if match else None


def _scored(form: ReplyFormat, score: float, higher: str = "error") -> Verdict:
    low, high = form.range
    if not low <= score <= high:
        return Verdict("unreadable")
    share, above = (score - low) / (high - low), score >= form.cut
    if (form.higher or higher) == "sound":
        share, above = 1 - share, not above
    return Verdict("ok", above, error_confidence=100 * share)


def _from_value(form: ReplyFormat, value: Any, n_steps: int) -> Verdict:
    if isinstance(value, bool):
        return Verdict("ok", value)
    if isinstance(value, dict):
        scored = _from_value(form, value.get("score"), n_steps)
        fields = {name: str(value[name]) for name in (*FIELDS, "reason") if name in value}
        if scored.status == "ok":
            fields = {name: str(getattr(scored, name)) for name in FIELDS} | fields
        return _from_fields(form, fields)
    if isinstance(value, list):
        if len(value) != n_steps:  # Some steps were not scored, or these are no step scores.
            return Verdict("unreadable")
        # A process reward model scores each step. Higher is sounder, unless the settings disagree.
        steps = [_from_number(form, score, "sound") for score in value]
        if any(step.status != "ok" for step in steps):
            return Verdict("unreadable")
        first = next((n for n, step in enumerate(steps, 1) if step.has_error), None)
        return replace(max(steps, key=lambda s: s.error_confidence or 0), first_error_step=first)
    return _located(form, str(value)) if form.kind == "step" else _from_number(form, value, "error")


def _from_number(form: ReplyFormat, score: Any, higher: str) -> Verdict:
    if type(score) not in (int, float) or not math.isfinite(score):
        return Verdict("unreadable")
    low, high = form.range
    if not low <= score <= high:
        raise StudyError(
            f"a function returned a score outside {low:g} to {high:g}; give its scale, such as"
            " reply: {kind: score, range: [0, 100], threshold: 50}"
        )
    return _scored(form, score, higher)


def _located(form: ReplyFormat, written: str) -> Verdict:
    number = _number(written)
    if number is None or not number.is_integer():
        return Verdict("unreadable")
    flag = number >= form.first
    return Verdict("ok", flag, int(number) + 1 - form.first if flag else None)


def _meaning(form: ReplyFormat, written: str) -> Verdict:
    if form.kind == "step":
        return _located(form, written)
    if form.kind == "score":
        score = _number(written)
        return Verdict("unreadable") if score is None else _scored(form, score)
    flag = _side(form, written)
    return Verdict("unreadable") if flag is None else Verdict("ok", flag)


def _side(form: ReplyFormat, written: str, partly: bool = False) -> bool | None:
    """Whether a word is a flag or a pass. With `partly`, the first token of one counts."""
    word = written.strip(_MARKUP).casefold()

    def among(words: Sequence[str]) -> bool:
        own = [w.strip(_MARKUP).casefold() or w for w in words]
        return (word or written) in own or (
            partly and len(word) > 1 and any(w.startswith(word) for w in own)
        )

    flag, passing = among(form.flag), among(form.passing)
    return flag if flag != passing else None


def _from_pattern(form: ReplyFormat, reply: Reply, trace: str) -> Verdict:
    text = reply.text
    matches = list(
        re.finditer(form.pattern or r"\A.+\Z", text, re.S if form.pattern is None else 0)
    )
    if form.pattern and not matches:  # A verdict between tags may stand on a line of its own.
        matches = list(re.finditer(form.pattern, text, re.S))
    own = [match for match in matches if not _is_quoted(match, trace)]
    # Before a verdict that is nowhere in the trace, those that are in it count as quotes too.
    if own and own[-1][0] not in trace:
        own = [match for match in own if match[0] not in trace]
    if not own:
        return Verdict(nothing_to_read(reply))
    meanings = [_meaning(form, match[match.re.groups] or "") for match in own]
    last = own[-1]
    failure: Failure | None = None
    open_ended = form.kind != "word" and last.end(last.re.groups) == len(text)
    if reply.capped and (open_ended or text[last.end() :].strip(_MARKUP)):
        failure = "cut_off"
    elif not is_last_word(text, [match.span() for match in own], meanings):
        failure = "contradictory"
    elif meanings[-1].status != "ok":
        failure = nothing_to_read(reply)
    return Verdict(failure) if failure else replace(meanings[-1], reason=text[-_LONGEST_REASON:])


def _is_quoted(match: re.Match[str], trace: str) -> bool:
    text, (start, end) = match.string, match.span()
    if match[0] not in trace or not (text[:start] + text[end:]).strip(_MARKUP):
        return False
    before, after = text[max(0, start - _CONTEXT) : end], text[start : end + _CONTEXT]
    copied = any(
        len(span) == len(match[0]) + _CONTEXT and span in trace for span in (before, after)
    )
    return copied or bool(_QUOTING.search(text[max(0, start - 200) : start]))


def _from_logprobs(form: ReplyFormat, reply: Reply) -> Verdict:
    """The flag's share of the probability of either word, where the reply's first word stands."""
    label = re.match(r"[\W_]*(?:[\w ]{1,20}:[\W_]*)?", reply.text)
    skipped = len("".join(label[0].split())) if label else 0
    opening = re.match(r"\w+", reply.text[label.end() if label else 0 :])
    said = bool(opening and _side(form, opening[0]) is not None)
    for token, choices in reply.tokens:
        if (skipped := skipped - len("".join(token.split()))) >= 0:
            continue
        mass = {True: 0.0, False: 0.0, None: 0.0}
        for choice, logprob in choices:
            mass[_side(form, choice, partly=said)] += math.exp(min(logprob, 0))
        either = mass[True] + mass[False]
        # "No" may only be the start of "Note".
        misleading = not said and _side(form, token) is not None
        if either > (0 if said else 0.5) and not misleading:
            return replace(_scored(form, mass[True] / either), reason=reply.text[:_LONGEST_REASON])
        break
    return Verdict("unreadable")
