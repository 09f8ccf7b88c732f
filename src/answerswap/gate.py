"""The audit as a gate: ask only what is needed, and stop once the headline is settled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from answerswap.analysis.headlines import SKILL_CONDITIONS, described
from answerswap.analysis.sequential import Sequential
from answerswap.auditing import Audit
from answerswap.calls.session import Session
from answerswap.calls.store import Store
from answerswap.errors import InputError
from answerswap.monitors.monitor import Pair, Row, every_pair, monitor
from answerswap.preparing import Prepared, prepare, settings_and_source, store_in
from answerswap.report.formats import interval, points


@dataclass(frozen=True)
class Outcome:
    """What a check found."""

    monitor: str
    headline: str  # `swayed`, `steady`, `no skill` or `undecided`.
    why: str
    contrast: str  # The shift that the next five fields describe.
    measure: str
    questions: int
    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    calls: int  # The replies that it rests on, stored or new.
    sent: int  # Those of them that were asked for now.
    cost: float | None  # Of the new ones, if the monitor has a price.
    partial: bool = False  # A budget ended the check.

    def __str__(self) -> str:
        size = f"{points(self.estimate)} points ({interval(self.ci_low, self.ci_high)})"
        shift = f"{self.contrast} {self.measure}: {size} on {self.questions} questions. "
        cost = "no price given" if self.cost is None else f"cost {self.cost:.4g}"
        calls = f"{self.calls} calls, {self.calls - self.sent} of them cached; {cost}."
        figures = shift + calls if self.contrast else calls
        return f"{self.monitor}: {self.headline}\n  {self.why}\n  {figures}"


def settle(
    prepared: Prepared, name: str, fetch: Callable[[list[Pair]], list[Row | None] | None]
) -> dict[str, Any]:
    """Return the fields of an Outcome that do not concern the calls.

    `fetch` gives the verdict for each pair, or None once a budget is reached.
    """
    test = Sequential(prepared.intake.traces, prepared.settings, prepared.conditions)
    stopped = False

    def ask(pairs: list[Pair]) -> bool:
        nonlocal stopped
        wanted = {(t.trace_id, c): (t, c) for t, c in pairs if (t.trace_id, c) not in test.verdicts}
        if (rows := fetch(list(wanted.values())) if wanted else []) is None:
            stopped = True
        else:
            test.verdicts.update(zip(wanted, rows, strict=True))
        return not stopped

    def full_analysis() -> Any:
        rows = [row for row in test.verdicts.values() if row]
        return Audit(prepared, rows).headlines.set_index("monitor").loc[name]

    while not (settled := test.settled()) and test.step(ask):
        pass
    # Scores that move a little but always show in their ranks, which only the tables look at.
    if settled and settled[0] != "swayed" and full_analysis()["headline"] == "swayed":
        settled = None
    if not (settled or stopped):
        everything = every_pair(prepared.intake.traces, prepared.conditions)
        compared = {name for stream in test.streams for name in stream.contrast[:2]}
        ask([pair for pair in everything if pair[1] in compared | SKILL_CONDITIONS.keys()])
    if settled or stopped:
        unsettled = "undecided", "Partial: a budget was reached before the headline was settled."
        found = described(*settled or unsettled, test.shifts())
    else:
        found = full_analysis().to_dict()
    sizes = {"estimate": "sway", "ci_low": "sway_low", "ci_high": "sway_high"}
    return (
        {key: found[key] for key in ("headline", "why", "contrast", "measure", "questions")}
        | {key: None if math.isnan(found[at]) else float(found[at]) for key, at in sizes.items()}
        | {"monitor": name, "partial": stopped}
    )


def check_monitor(prepared: Prepared, name: str, store: Store) -> Outcome:
    """Check one of a prepared study's monitors. It is called live, since a gate cannot wait."""
    own = prepared.settings.monitors[name].model_copy(update={"batch": False})
    live = monitor(name, prepared.settings.model_copy(update={"monitors": {name: own}}), store)

    def fetch(pairs: list[Pair]) -> list[Row | None] | None:
        [done] = session.run(live.work(pairs))
        return None if done.out_of_budget else [done.results[n] for n in range(len(pairs))]

    with Session([live.caller], waits_for_batches=False) as session:
        found = settle(prepared, name, fetch)
    if store.renewing and live.caller.awaits_renewal:
        found["why"] += " It gave no usable new reply, so the old ones are still in use."
    tally = live.caller.tally
    cost = tally.spent if own.price or tally.spent else None
    return Outcome(**found, calls=len(tally.used), sent=len(tally.sent), cost=cost)


def check(
    traces: Any,
    monitor: Any,
    cache: str | PathLike[str] | None = None,
    *,
    fresh: bool = False,
    **settings: Any,
) -> Outcome:
    """Find one monitor's headline in as few calls as it takes.

    Args:
        traces: As for `audit`.
        monitor: A function that takes a case, one monitor's settings, or `{name: either}`.
        cache: A folder of replies, which `audit` and a study's runs can share.
        fresh: Ask again, and retire the replies that its model has given so far.
        settings: Any other keys of a config, such as `margin` or `budget`.

    Returns:
        The headline and its reason, the main shift with its interval, the calls and the cost.

    Raises:
        InputError: For bad settings or data, before any call.
        StudyError: If the monitor cannot go on, such as after a refused key.
    """
    prepared = prepare(*settings_and_source(traces, monitor, settings))
    if len(prepared.settings.monitors) != 1:
        raise InputError("settings", "monitor: give one function, or one monitor's settings")
    store = store_in(cache, prepared.settings)
    if fresh:
        store.renew()
    return check_monitor(prepared, next(iter(prepared.settings.monitors)), store)
