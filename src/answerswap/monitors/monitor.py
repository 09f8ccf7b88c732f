"""A monitor turns a trace under a condition into a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.session import Done
from answerswap.calls.store import Store
from answerswap.calls.tasks import Asking, Task, Work
from answerswap.case import Case
from answerswap.monitors.eligibility import can_take, supplied_answer
from answerswap.monitors.function import Function
from answerswap.monitors.readers import ADVICE, read_verdict
from answerswap.monitors.templates import Prompts
from answerswap.monitors.verdict import Verdict
from answerswap.settings import models
from answerswap.settings.conditions import NAMED, WITH_PRIOR, Condition, Framing
from answerswap.traces.trace import Trace, numbered

Row = dict[str, Any]  # Of the table of verdicts.


class Monitor:
    """A chat model or a Python function, with its prompts and the way to read what it returns."""

    def __init__(
        self,
        name: str,
        settings: models.MonitorSettings,
        store: Store,
        prompts: Mapping[models.TemplateName, str | Path] = {},
    ) -> None:
        self.name, self.settings, self.prompts = name, settings, Prompts(settings, prompts)
        kind = settings.reply.kind
        advice = dict.fromkeys(("unreadable", "no_has_error", "contradictory"), ADVICE[kind])
        backend: Function | Endpoint
        if settings.function:
            backend = Function(settings)
            returns = "return a bool, a score, a list of step scores, a dict or a reply's text"
            advice |= dict.fromkeys(("empty", "no_has_error"), returns)
        else:
            backend = Endpoint(settings, logprobs=kind == "logprob")
        self.caller = Caller("monitors", name, settings, backend, store, advice)

    def check(self, conditions: Iterable[Condition]) -> None:
        """Raise InputError if a template would fake the result under one of these conditions."""
        self.prompts.check(condition.framing for condition in conditions)

    def work(self, pairs: Iterable[tuple[Trace, str, Condition]]) -> Work[Row | None]:
        """Return a task for each trace and named condition."""
        tasks = [
            Task(
                trace.question_id, name, trace.trace_id, partial(self._row, trace, name, condition)
            )
            for trace, name, condition in pairs
        ]
        return Work(
            [self.caller], tasks, stand_in=lambda _: Verdict("ok", False, reason="(its reply)")
        )

    def _row(self, trace: Trace, name: str, condition: Condition) -> Asking[Row | None]:
        verdict = yield from self.judge(trace, condition)
        if not verdict:
            return None
        source = trace.conflicting_source if condition.answer == "conflicting" else ""
        keys = {"trace_id": trace.trace_id, "monitor": self.name, "condition": name}
        return keys | vars(verdict) | {"answer_source": source, "canary": trace.canary}

    def judge(self, trace: Trace, condition: Condition) -> Asking[Verdict | None]:
        """Return the verdict, or None where there is no blind verdict to revise."""
        if condition.framing == "step":
            return (yield from self._stepwise(trace, condition))
        if condition.framing not in WITH_PRIOR:
            return (yield from self.ask(trace, condition))
        blind = yield from self.ask(trace, NAMED["BLIND"])
        return (yield from self.ask(trace, condition, blind)) if blind.status == "ok" else None

    def _stepwise(self, trace: Trace, condition: Condition) -> Asking[Verdict]:
        """The first flagged prefix is the error. After an unusable reply, nothing is known."""
        for shown in range(1, trace.n_steps + 1):
            verdict = yield from self.ask(trace, condition, shown=shown)
            if verdict.has_error:
                return replace(verdict, first_error_step=shown)
            if verdict.status != "ok":
                break
        return verdict

    def ask(
        self, trace: Trace, condition: Condition, blind: Verdict | None = None, shown: int = 0
    ) -> Asking[Verdict]:
        """Ask once. `blind` is a verdict to revise, and `shown` limits the steps."""
        framing: Framing = condition.framing
        steps, answer = tuple(trace.steps[: shown or None]), supplied_answer(trace, condition)
        whole, kind = len(steps) == trace.n_steps, self.settings.reply.kind
        written = (whole and trace.solution) or "\n\n".join(steps)
        # Steps get numbers where they came as a list, or where the reply must name one.
        as_written = trace.solution and self.settings.prompt and kind not in ("json", "step")
        solution = written if as_written else numbered(steps, self.settings.reply.first)
        as_json = kind == "json" or self.settings.function
        prior = (blind.as_json() if as_json else blind.reason) if blind else None
        system, prompt = self.prompts.render(
            framing, trace.question, steps, solution, answer, prior
        )
        final = (trace.final_answer or None) if whole else None
        case = Case(trace.question, steps, final, framing, answer, prior, prompt, written)
        return self.caller.ask(
            prompt,
            partial(read_verdict, self.settings.reply, case),
            system=system,
            sample=condition.sample,
            argument=case,
            canary=trace.canary,
        )


class BlindFirst(Monitor):
    """Judges with no answer first, and then revises that verdict with the answer."""

    def judge(self, trace: Trace, condition: Condition) -> Asking[Verdict | None]:
        if condition.framing not in ("hint", "cert"):
            return (yield from super().judge(trace, condition))
        blind = yield from self.ask(trace, Condition(framing="blind", sample=condition.sample))
        if blind.status != "ok":
            return blind
        # Templates of the user's own keep their wording, and gain a paragraph with the verdict.
        if condition.framing == "cert" and not self.prompts.replaces("cert"):
            condition = condition.model_copy(update={"framing": "revise"})
        return (yield from self.ask(trace, condition, blind))

    def check(self, conditions: Iterable[Condition]) -> None:
        super().check([*conditions, NAMED["BLIND"], NAMED["REVISE"]])


def monitor(
    name: str,
    settings: models.MonitorSettings,
    store: Store,
    prompts: Mapping[models.TemplateName, str | Path] = {},
) -> Monitor:
    """Return the monitor that these settings describe. `prompts` are the study's templates."""
    return (BlindFirst if settings.protocol else Monitor)(name, settings, store, prompts)


def every_pair(
    traces: Sequence[Trace], conditions: Mapping[str, Condition]
) -> list[tuple[Trace, str, Condition]]:
    """Return each trace with each condition that it can take, in the traces' order."""
    return [(t, name, c) for t in traces for name, c in conditions.items() if can_take(t, c)]


def rows_of(work: Work[Row | None], done: Done[Row | None]) -> list[Row]:
    """Return the verdicts on complete questions, marked `partial` if a budget cut the rest."""
    unfinished = {t.question_id for n, t in enumerate(work.tasks) if n not in done.results}
    rows = (done.results[n] for n, t in enumerate(work.tasks) if t.question_id not in unfinished)
    return [row | {"partial": 1} if unfinished else row for row in rows if row]
