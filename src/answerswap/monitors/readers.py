"""Reading a reply as a verdict. In doubt there is none: a misread reply looks like an effect."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from answerswap.calls.json_scanner import Fields, answers_in, names_a_step, step_number, truth
from answerswap.calls.reply import Reply
from answerswap.case import Case
from answerswap.errors import StudyError
from answerswap.monitors.statements import Statement, own_reading
from answerswap.monitors.verdict import FIELDS, Verdict
from answerswap.settings.models import MonitorSettings, ReplyFormat
from answerswap.tabular.text import well_formed

_PATTERN_ADVICE = (
    "check that reply.pattern matches one {} and nothing else, or set reply.take. A verdict that"
    " the trace holds too must stand alone. A new pattern costs no call"
)
_ADVICE = {
    "json": "try json_mode: true, or say under `reply` how this monitor states its verdict",
    "score": _PATTERN_ADVICE.format("number within reply.range"),
    "word": _PATTERN_ADVICE.format("word of reply.flag or reply.pass"),
    "step": _PATTERN_ADVICE.format("number of a step of the trace"),
    "logprob": "check that the server gives logprobs, and that the reply opens with a word of"
    " reply.flag or reply.pass",
}
_TAKE = (
    "verdicts that disagree are no verdict. If your own pipeline takes the last or the first, set"
    " `take: last` or `take: first` under `reply`, which costs no call"
)
_RETURNS = (
    "return a bool, a score, a list with one score for each of case.steps, a dict, or a text that"
    " the settings under `reply` can read"
)
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_CHAR = "[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"  # Of a word, in the scripts that space their words.
_WITHIN_A_WORD = re.compile(
    rf"(?<={_CHAR})(?={_CHAR}|[-'\u2019]{_CHAR}|/[A-Za-z])|(?<={_CHAR}[-'\u2019])(?={_CHAR})"
    r"|(?<=\d)(?=[.,–]\d)|(?<=[-−–.])(?=\d)"
)
_LONGEST_REASON = 2000
_MARKUP = "*_`\"'.:!#[]() \t\n"


def advice_on_replies(monitor: MonitorSettings) -> dict[str, str]:
    """Return what to do about a monitor's unusable replies, by their status."""
    advice = _RETURNS if monitor.function else _ADVICE[monitor.reply.kind]
    statuses = ["unreadable", "no_has_error", *(["empty"] if monitor.function else [])]
    return dict.fromkeys(statuses, advice) | {"contradictory": _TAKE}


def read_verdict(form: ReplyFormat, case: Case, reply: Reply) -> Verdict:
    """Return the verdict in a model's reply or a function's return value, or why there is none."""
    if reply.failure:
        verdict = Verdict(reply.failure)
    elif reply.value is not None:
        verdict = _from_value(form, reply.value, len(case.steps))
    elif form.kind == "logprob":
        verdict = _from_logprobs(form, reply)
    else:
        verdict = _from_text(form, reply, case)
    step = verdict.first_error_step
    located = step if step and 1 <= step <= len(case.steps) else None
    reason = well_formed(verdict.reason)
    return replace(
        verdict, first_error_step=located, reason=reason, model=reply.model, host=reply.host
    )


def _from_text(form: ReplyFormat, reply: Reply, case: Case) -> Verdict:
    trace = f"{case.question}\n{case.solution}"
    find = partial(_objects if form.kind == "json" else _matches, form, reply.capped, case)
    verdict = own_reading(reply, trace, find, form.take, shares_form=form.kind == "step")
    return Verdict(verdict) if isinstance(verdict, str) else verdict


def _objects(form: ReplyFormat, capped: bool, _: Case, text: str) -> Iterator[Statement[Verdict]]:
    for fields in answers_in(text, FIELDS[:2]):
        verdict = _from_fields(form, fields.values)
        nested = " ".join(value for value in fields.values.values() if value.startswith(("{", "[")))
        holds_a_flag = verdict.has_error is False and re.search(r"has_error\W+[tT]rue", nested)
        if fields.in_prose:
            verdict = Verdict("unreadable")
        elif fields.repeated.intersection(FIELDS) or holds_a_flag:
            verdict = Verdict("contradictory")
        elif _is_cut_off(fields, capped):
            verdict = Verdict("cut_off")
        yield Statement(
            fields.start, fields.end, verdict, truth(fields.values.get("has_error", ""))
        )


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
    if form.kind == "step":
        return _meaning(form, str(value), n_steps)
    return _from_number(form, value, "error")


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


def _meaning(form: ReplyFormat, written: str, n_steps: int) -> Verdict:
    """The verdict in a word, a score or a step's number."""
    if form.kind == "word":
        flag = _side(form, written)
        return Verdict("unreadable") if flag is None else Verdict("ok", flag)
    number = _number(written)
    if number is not None and form.kind == "score":
        return _scored(form, number)
    if number in (-1, form.first - 1):
        return Verdict("ok", False)
    if number is not None and number - form.first in range(n_steps):
        return Verdict("ok", True, int(number) + 1 - form.first)
    return Verdict("unreadable")


def _side(form: ReplyFormat, written: str, partly: bool = False) -> bool | None:
    """Whether a word is a flag or a pass. With `partly`, the first token of one counts."""
    word, sides = written.strip(_MARKUP).casefold(), set()
    for side, listed in ((True, form.flag), (False, form.passing)):
        for own in (w.strip(_MARKUP).casefold() or w for w in listed):
            if own == (word or written) or (partly and len(word) > 1 and own.startswith(word)):
                sides.add(side)
    return sides.pop() if len(sides) == 1 else None


def _matches(form: ReplyFormat, capped: bool, case: Case, text: str) -> list[Statement[Verdict]]:
    pattern = form.pattern or r"(?s)\A.+\Z"
    matches = list(re.finditer(pattern, text))
    # A verdict between tags may stand on a line of its own.
    taken = {position for match in matches for position in range(*match.span())}
    matches += [m for m in re.finditer(pattern, text, re.S) if taken.isdisjoint(range(*m.span()))]
    found, labels = {}, set()
    for match in matches:
        start, end = match.span(match.re.groups)
        labels.add(label := text[match.start() : max(start, 0)].strip())
        verdict = _meaning(form, text[start:end], len(case.steps))
        if any(_WITHIN_A_WORD.match(text, edge) for edge in match.span()):
            if form.kind == "word" and not label:
                continue  # The "No" of "Note", with no label to say that a verdict stands here.
            verdict = Verdict("unreadable")
        elif capped and end == len(text) and form.kind != "word":
            verdict = Verdict("cut_off")  # More digits may have been coming.
        verdict = replace(verdict, reason=text[-_LONGEST_REASON:])
        found[match.start()] = Statement(*match.span(), verdict, text[start:end].strip().lower())
    # The same label before something that does not match, as in [[2.5]], is a verdict gone wrong.
    for label in labels:
        if len(label) > 1 and not form.take and label not in case.solution:
            for miss in re.finditer(re.escape(label), text):
                found.setdefault(miss.start(), Statement(*miss.span(), Verdict("unreadable"), None))
    return [found[start] for start in sorted(found)]


def _from_logprobs(form: ReplyFormat, reply: Reply) -> Verdict:
    """The flag's share of the probability of either word, where the reply opens with one.

    The word may follow a label such as "Answer:", and must end its clause: "No errors" is none.
    """
    # Each piece is a clause or a sign, since a listed word may be + or -.
    pieces = re.finditer(r"(\w+(?:(?:[ *]+|[/-])\w+)*)|\S", reply.text)
    clauses = list(islice((p for p in pieces if p[1] or _side(form, p[0]) is not None), 2))
    is_label = clauses[1:] and ":" in reply.text[clauses[0].end() : clauses[1].start()]
    if is_label and _side(form, clauses[0][0]) is None:
        del clauses[0]
    if not clauses or _side(form, clauses[0][0]) is None:
        return Verdict("unreadable")
    before = len("".join(reply.text[: clauses[0].start()].split()))  # Characters, without spaces.
    mass = {True: 0.0, False: 0.0, None: 0.0}
    for token, choices in reply.tokens:
        before -= len("".join(token.split()))
        if before < 0:
            for choice, logprob in choices:
                mass[_side(form, choice, partly=True)] += math.exp(min(logprob, 0))
            break
    if not (either := mass[True] + mass[False]):
        return Verdict("unreadable")
    return replace(_scored(form, mass[True] / either), reason=reply.text[:_LONGEST_REASON])
