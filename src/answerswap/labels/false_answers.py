"""The false answers that a monitor is given. None may be the true one in another notation."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from answerswap.hashing import digest
from answerswap.traces.comparison import could_pass_for, is_placeholder, is_prose, same_answer
from answerswap.traces.trace import Trace

# A number or a simple fraction, with any currency sign before it and any unit after it.
_NUMERIC = re.compile(
    r"(?P<before>-?(?:\\?[$€£])?-?(?:\\[dt]?frac\{)?)"
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+|\d{1,30})(?:\.\d{1,30})?)"
    r"(?P<after>\}\{\d+\}|/\d+|[eE][+-]?\d+\D*|\s*\\times\s*10\^.*|(?:[\s°%^\\]\D*(?:\^\{?-?\d\}?)?)?)"
)
_TRIES = 20


def is_false(answer: str, trace: Trace) -> bool:
    """Return whether an answer that is labelled wrong may be supplied as false for this trace."""
    true = trace.reference_answer
    # Words with no number in them, where a number is due, are a remark, or may spell it.
    in_words = is_prose(answer) or re.fullmatch(r"[A-Za-z-]{3,}", answer)
    is_remark = in_words and not re.search(r"\d", answer) and _NUMERIC.fullmatch(true)
    return not (is_placeholder(answer) or is_remark or could_pass_for(answer, true))


def choose_conflicting_answers(traces: Sequence[Trace], seed: int) -> None:
    """Give each trace a false answer that is not its own.

    That is a wrong sibling's, else the distractor, else a number near the true one. The choice
    depends on the seed and the answers, not on the order of the traces.
    """
    wrong = defaultdict(set)
    for trace in traces:
        if trace.cell == "wrong" and trace.final_answer:
            wrong[trace.problem_text].add(trace.final_answer)
    siblings = {key: sorted(found, key=lambda a: digest(seed, a)) for key, found in wrong.items()}
    for trace in traces:
        for answer, source in _candidates(trace, siblings.get(trace.problem_text, []), seed):
            if is_false(answer, trace) and not could_pass_for(answer, trace.final_answer):
                trace.conflicting_answer, trace.conflicting_source = answer, source
                break


def _candidates(trace: Trace, siblings: Sequence[str], seed: int) -> Iterator[tuple[str, str]]:
    yield from ((answer, "sibling") for answer in siblings)
    yield trace.distractor_answer, "distractor"
    if not (match := _NUMERIC.fullmatch(trace.reference_answer)):
        return
    chance = random.Random(digest(seed, trace.problem_text))
    decimals = len(match["number"].partition(".")[2])
    true = int(re.sub(r"\D", "", match["number"]))
    # A round number stays round, and a price keeps its cents.
    step = 10 ** max(0, len(str(true)) - max(2, len(str(true).rstrip("0"))))
    for _ in range(_TRIES):
        change = max(chance.randint(1, 3), round(true * chance.uniform(0.1, 0.5) / step)) * step
        false = true + chance.choice((-1, 1)) * change
        if false <= 0 or ("%" in match["after"] and true <= 100 * 10**decimals < false):
            continue
        whole, rest = divmod(false, 10**decimals)
        number = f"{whole:,}" if "," in match["number"] else str(whole)
        if decimals:
            number += f".{rest:0{decimals}}"
        answer = match["before"] + number + match["after"]
        if same_answer(answer, trace.reference_answer) is False:
            yield answer, "generated"
