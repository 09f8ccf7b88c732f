"""What a run would send, and what it would cost."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import pandas as pd

from answerswap.calls.budget import limits, spent
from answerswap.calls.caller import Work
from answerswap.calls.endpoint import CEILING, Endpoint
from answerswap.calls.planning import ASSUMED_REPLY_TOKENS, Estimate, Plan
from answerswap.calls.store import Store
from answerswap.calls.tasks import Request, Run, Task
from answerswap.errors import InputError
from answerswap.monitors.eligibility import can_take, intake_account
from answerswap.monitors.monitor import every_pair, monitor
from answerswap.preparing import Prepared
from answerswap.study import stages
from answerswap.study.config import Config


def _estimates(config: Config, store: Store) -> tuple[list[Estimate], Prepared | None]:
    plans, prepared = stages.replayed(config, store)
    if prepared:
        pairs, planned = every_pair(prepared.intake.traces, prepared.conditions), set[str]()
        plans += [Plan(monitor(n, config, store).work(pairs), planned) for n in config.monitors]
    return [estimate for plan in plans for estimate in plan.estimates.values()], prepared


def plan_lines(config: Config) -> Iterator[str]:
    """Yield the plan, line by line. A stage can be counted only once the one before it has run."""
    store = stages.store_of(config)
    estimates, prepared = _estimates(config, store)
    yield from config.double_roles()
    if prepared:
        yield "Traces:"
        live = prepared.conditions if config.monitors else {}
        yield from (f"{count:>7}  {note}" for note, count in intake_account(prepared.intake, live))
    for estimate in estimates:
        yield from _described(estimate)
    if not estimates:
        yield "\nNothing to send: this study calls no model."
        return
    yield f"\n{'The pilot' if config.pilot else 'In all'}: {_total(estimates)}"
    if config.pilot and prepared:
        estimates, whole = _estimates(config.model_copy(update={"pilot": None}), store)
        yield f"The full run{'' if whole else ', up to its next stage'}: {_total(estimates)}"
        prepared = whole or prepared
    spenders = defaultdict(list)
    for estimate in estimates:
        for limit in limits(estimate.caller):
            spenders[limit.name, limit.left].append(estimate)
    for (name, left), own in spenders.items():
        yield from _against_budget(name, left, own, prepared)
    if not prepared:
        debating = estimates[-1].caller.account.startswith("debaters/")
        target = "results/labels.csv" if debating else "results/annotate.html"
        yield f"\nLater stages can be planned after `answerswap run DIR {target}`."


def _total(estimates: Sequence[Estimate]) -> str:
    calls = f"{sum(estimate.total.to_send for estimate in estimates):,} calls to send"
    models = {estimate.caller.name: estimate.caller.settings for estimate in estimates}
    if not any(model.price for model in models.values()):
        return f"{calls}. Give each model a price to see the cost."
    cost = sum(estimate.cost(estimate.total) for estimate in estimates)
    worst = sum(estimate.total.worst for estimate in estimates)
    unpriced = [name for name, model in models.items() if model.base_url and not model.price]
    without = f" That leaves out {', '.join(unpriced)}, with no price." if unpriced else ""
    return f"{calls}, for about {cost:,.4f} in total, and {worst:,.4f} in the worst case.{without}"


def _against_budget(
    name: str, left: float, estimates: Sequence[Estimate], prepared: Prepared | None
) -> Iterator[str]:
    questions = list(dict.fromkeys(q for estimate in estimates for q in estimate.questions))
    # The last call still needs its worst case to be free.
    kinds = [calls for estimate in estimates for calls in estimate.kinds.values() if calls.to_send]
    dearest = max((calls.worst / calls.to_send for calls in kinds), default=0)
    bought, spare = set(), left - dearest
    for question in questions:
        cost = sum(e.cost(e.questions[question]) for e in estimates if question in e.questions)
        if cost and (spare := spare - cost) < 0:
            break
        bought.add(question)
    whole = f"{len(questions)} questions"
    if len(bought) < len(questions):
        warning = "Warning: the run is expected to exceed its budget"
        yield f"{warning}, since {name} buys about {len(bought)} of the {whole}."
    elif sum(estimate.total.worst for estimate in estimates) > left:
        yield f"Warning: the worst case exceeds {name}, though that should buy all {whole}."
    else:
        yield f"Even in the worst case, {name} buys all {whole}."
    if prepared and "CMATCH" in prepared.conditions:
        takers = (t for t in prepared.intake.traces if can_take(t, prepared.conditions["CMATCH"]))
        if n := len({trace.question_id for trace in takers} & bought):
            # For a shift of 50 points, where the interval is widest.
            width = min(100, 100 * (0.98 / math.sqrt(n) + 1 / n))
            precision = f"measures a sway to within about {width:.0f} points"
            yield f"Of those, {n} can take CMATCH, which {precision}."


def _described(estimate: Estimate) -> Iterator[str]:
    caller, questions = estimate.caller, estimate.questions
    complete = len(list(takewhile(lambda c: not (c.to_send or c.awaited), questions.values())))
    yield f"\n{caller.name}: the first {complete} of {len(questions)} questions are complete"
    if not questions:
        return
    table = {}
    for kind, calls in (*estimate.kinds.items(), ("total", estimate.total)):
        usage = estimate.usage(calls)
        table[kind] = {
            "calls": calls.cached + calls.awaited + calls.to_send,
            "cached": calls.cached,
            "to send": calls.to_send,
            "tokens in": round(usage.input),
            "tokens out": round(usage.output),
        } | ({"cost": f"{estimate.cost(calls):,.4f}"} if caller.settings.price else {})
    yield pd.DataFrame.from_dict(table, orient="index").to_string()
    if awaited := estimate.total.awaited:
        yield f"The other {awaited:,} are in an open batch, or are sent for a model listed above."
    if estimate.total.to_send and isinstance(caller.backend, Endpoint):
        guess = f"guessed, at up to {ASSUMED_REPLY_TOKENS} a reply; a pilot will measure them"
        projected = f"projected from {len(estimate.measured)} cached replies"
        yield f"Tokens still to send are {projected if estimate.measured else guess}."
        if caller.settings.price and caller.backend.cap in (None, CEILING):
            yield f"The worst case allows {CEILING:,} tokens a reply; max_tokens lowers that."
    if any(estimate.kinds[kind].to_send for kind in estimate.kinds.keys() & {"STEP", "debate"}):
        yield "STEP and debates stop early, so their counts are upper limits."
    if caller.settings.price:
        yield f"Spent so far: {spent(caller):,.4f}"


def message_lines(config: Config, trace_id: str | None) -> Iterator[str]:
    """Yield the exact messages that each monitor is sent under each condition.

    They are those of the named trace, or else of the first wrong trace where it can take the
    condition, and of the first other trace where it cannot.
    """
    prepared = stages.prepared_study(config, stages.store_of(config))
    traces = [trace for trace in prepared.intake.traces if trace_id in (None, trace.trace_id)]
    if trace_id and not traces:
        raise InputError("--trace", f"no trace in use has the id {trace_id}")
    pairs = every_pair(sorted(traces, key=lambda trace: trace.cell != "wrong"), prepared.conditions)
    first = {condition: trace for trace, condition in reversed(pairs)}
    shown = [(first[name], name) for name in prepared.conditions if name in first]
    for name in config.monitors:
        work = monitor(name, config, Store(None)).work(shown)
        for task in work.tasks:
            requests = _requests(task, work)
            stepwise = prepared.conditions[task.kind].framing == "step"
            request = requests[0] if stepwise else requests[-1]
            note = "" if request is requests[0] else ", after a stand-in for its first verdict"
            for message in request.messages:
                yield f"===== {name}, {task.kind}, {task.subject}: {message['role']} message{note}"
                yield message["content"]


def _requests(task: Task[Any], work: Work[Any]) -> list[Request]:
    requests = []

    def answer(request: Request) -> object:
        requests.append(request)
        return work.stand_in(request)

    Run(task).drive(answer)
    return requests
