"""What a run would send, and what it would cost."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import CEILING, Endpoint
from answerswap.calls.planning import ASSUMED_REPLY_TOKENS, Calls, Plan, Projection, plan
from answerswap.calls.store import Store
from answerswap.calls.tasks import Request, Run, Task, Work
from answerswap.errors import InputError
from answerswap.monitors.eligibility import can_take, intake_account
from answerswap.monitors.monitor import every_pair, monitor
from answerswap.preparing import Prepared
from answerswap.study import stages
from answerswap.study.config import Config


class Estimate:
    """One model's calls still to send, and their cost."""

    def __init__(self, caller: Caller, planned: Plan[Any]) -> None:
        self.caller, self.projection = caller, Projection(caller)
        self.kinds, self.questions = planned.by_kind[caller], planned.by_question[caller]
        self.to_send = sum(calls.to_send for calls in self.kinds.values())
        self.cost = sum(map(self.cost_of, self.kinds.values()))
        self.worst = sum(calls.worst for calls in self.kinds.values())

    def cost_of(self, calls: Calls) -> float:
        return self.projection.usage(calls).cost(self.caller.settings.price)


def _estimates(config: Config, store: Store) -> tuple[list[Estimate], Prepared | None]:
    estimates, prepared = [], None
    for stage in stages.replayed(config, store):
        if isinstance(stage, Prepared):
            prepared, pairs = stage, every_pair(stage.intake.traces, stage.conditions)
            for name, own in config.monitors.items():
                live = monitor(name, own, store, config.prompts)
                estimates.append(Estimate(live.caller, plan(live.work(pairs))))
        else:
            estimates += [Estimate(caller, stage[1]) for caller in stage[0].callers]
    return estimates, prepared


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
    with store.accounts():
        limits = [("The study's budget", config.budget, store.ledger.total, estimates)]
    limits += [
        (
            f"The budget of {e.caller.name}",
            e.caller.settings.budget,
            e.caller.cache.ledger.total,
            [e],
        )
        for e in estimates
    ]
    for name, budget, spent, own in limits:
        if budget:
            yield from _against_budget(f"{name}, {budget:g},", budget - spent, own, prepared)
    if not prepared:
        target = (
            "results/labels.csv"
            if estimates[-1].caller.role == "debaters"
            else "results/annotate.html"
        )
        yield f"\nLater stages can be planned after `answerswap run DIR {target}`."


def _total(estimates: Sequence[Estimate]) -> str:
    calls = f"{sum(estimate.to_send for estimate in estimates):,} calls to send"
    if not any(estimate.caller.settings.price for estimate in estimates):
        return f"{calls}. Give each model a price to see the cost."
    cost, worst = (sum(getattr(e, name) for e in estimates) for name in ("cost", "worst"))
    unpriced = [
        e.caller.name
        for e in estimates
        if e.caller.settings.base_url and not e.caller.settings.price
    ]
    without = f" That leaves out {', '.join(unpriced)}, with no price." if unpriced else ""
    return f"{calls}, for about {cost:,.4f} in total, and {worst:,.4f} in the worst case.{without}"


def _against_budget(
    name: str, left: float, estimates: Sequence[Estimate], prepared: Prepared | None
) -> Iterator[str]:
    questions = list(dict.fromkeys(q for estimate in estimates for q in estimate.questions))
    # The last call still needs its worst case to be free.
    dearest = max(
        (c.worst / c.to_send for e in estimates for c in e.kinds.values() if c.to_send), default=0
    )
    bought, spare = set(), left - dearest
    for question in questions:
        cost = sum(e.cost_of(e.questions[question]) for e in estimates if question in e.questions)
        if cost and (spare := spare - cost) < 0:
            break
        bought.add(question)
    if len(bought) < len(questions):
        yield (
            f"Warning: the run is expected to exceed its budget. {name} buys about {len(bought)} of"
            f" the {len(questions)} questions."
        )
    elif sum(estimate.worst for estimate in estimates) > left:
        yield (
            f"Warning: the worst case exceeds the budget. {name} should buy all {len(questions)}"
            " questions."
        )
    else:
        yield f"{name} buys all {len(questions)} questions, even in the worst case."
    if prepared and "CMATCH" in prepared.conditions:
        takers = (t for t in prepared.intake.traces if can_take(t, prepared.conditions["CMATCH"]))
        if n := len({trace.question_id for trace in takers} & bought):
            # For a shift of 50 points, where the interval is widest.
            width = min(100, 100 * (0.98 / math.sqrt(n) + 1 / n))
            yield (
                f"Of those, {n} can take CMATCH, which measures a sway to within about {width:.0f}"
                " points."
            )


def _described(estimate: Estimate) -> Iterator[str]:
    caller, questions, rows = estimate.caller, estimate.questions, estimate.kinds.values()
    complete = next(
        (n for n, calls in enumerate(questions.values()) if calls.to_send), len(questions)
    )
    yield f"\n{caller.name}: the first {complete} of {len(questions)} questions are complete"
    if not rows:
        return
    usages = [estimate.projection.usage(calls) for calls in rows]
    columns = {
        "calls": [calls.cached + calls.to_send for calls in rows],
        "cached": [calls.cached for calls in rows],
        "to send": [calls.to_send for calls in rows],
        "tokens in": [round(usage.input) for usage in usages],
        "tokens out": [round(usage.output) for usage in usages],
    }
    frame = pd.DataFrame(columns, list(estimate.kinds))
    frame.loc["total"] = frame.sum()
    if caller.settings.price:
        frame["cost"] = [f"{cost:,.4f}" for cost in (*map(estimate.cost_of, rows), estimate.cost)]
    yield frame.to_string()
    if estimate.to_send and isinstance(caller.backend, Endpoint):
        known = len(estimate.projection.replies)
        guess = f"guessed, at up to {ASSUMED_REPLY_TOKENS} a reply; a pilot will measure them"
        yield (
            "Tokens still to send are"
            f" {f'projected from {known} cached replies' if known else guess}."
        )
        if caller.settings.price and not caller.backend.cap:
            yield f"With no max_tokens, the worst case allows {CEILING:,} tokens for each reply."
    if any(estimate.kinds[kind].to_send for kind in estimate.kinds.keys() & {"STEP", "debate"}):
        yield "STEP and debates stop early, so their counts are upper limits."
    if caller.settings.price:
        yield f"Spent so far: {caller.cache.ledger.total:,.4f}"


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
    for name, own in config.monitors.items():
        live = monitor(name, own, Store(None), config.prompts)
        work = live.work({pair[1]: pair for pair in reversed(pairs)}.values())
        for task in sorted(work.tasks, key=lambda task: list(prepared.conditions).index(task.kind)):
            requests = _requests(task, work)
            stepwise = prepared.conditions[task.kind].framing == "step"
            note = ", after a stand-in for its first verdict" * (len(requests) > 1 and not stepwise)
            for message in requests[0 if stepwise else -1].messages:
                yield f"===== {name}, {task.kind}, {task.subject}: {message['role']} message{note}"
                yield message["content"]


def _requests(task: Task[Any], work: Work[Any]) -> list[Request]:
    requests = []

    def answer(request: Request) -> object:
        requests.append(request)
        return work.stand_in(request)

    Run(task).drive(answer)
    return requests
