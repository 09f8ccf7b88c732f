"""A monitor turns a trace under a condition into a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from answerswap.calls.backend import Backend
from answerswap.calls.caller import Caller, Work
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.functions import FileFunction, MemoryFunction
from answerswap.calls.session import Done
from answerswap.calls.store import Store
from answerswap.calls.tasks import Asking, Request, Task
from answerswap.case import Case
from answerswap.monitors.eligibility import can_take, supplied_answer
from answerswap.monitors.readers import advice_on_replies, read_verdict
from answerswap.monitors.templates import Prompts
from answerswap.monitors.verdict import Verdict
from answerswap.settings.audit import Settings
from answerswap.settings.conditions import NAMED, WITH_PRIOR, Condition
from answerswap.traces.notation import undelimited
from answerswap.traces.trace import Trace, numbered

Pair = tuple[Trace, str]  # A trace, and a condition's name.
Row = dict[str, Any]  # Of the table of verdicts.


class Monitor:
    """A chat model or a Python function, with its prompts and the way to read what it returns."""

    def __init__(self, name: str, study: Settings, store: Store) -> None:
        self.name, self.settings, self._conditions = name, study.monitors[name], study.definitions
        self.prompts = Prompts(self.settings, study.prompts)
        account, own = f"monitors/{name}", self.settings
        backend: Backend
        if callable(own.function):
            backend = MemoryFunction(name, own)
        elif own.function:
            backend = FileFunction(own, store.reads, partial(store.add, account))
        else:
            backend = Endpoint(own, store.budget, logprobs=own.reply.kind == "logprob")
        if not backend.is_reusable:
            store = Store(None)
        self.caller = Caller(account, own, backend, store, advice_on_replies(own))

    def work(self, pairs: Iterable[Pair]) -> Work[Row | None]:
        """Return a task for each pair, whose result is a row of the verdicts."""
        tasks = [Task(t.question_id, c, t.trace_id, partial(self._row, t, c)) for t, c in pairs]
        return Work([self.caller], tasks, lambda _: Verdict("ok", False, reason="(its reply)"))

    def _row(self, trace: Trace, name: str) -> Asking[Row | None]:
        condition = self._conditions[name]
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
        framing, form = condition.framing, self.settings.reply
        steps, answer = tuple(trace.steps[: shown or None]), supplied_answer(trace, condition)
        written, final = "\n\n".join(steps), None
        if len(steps) == trace.n_steps:
            written, final = trace.solution or written, undelimited(trace.final_answer) or None
        # Steps get numbers where they came as a list, or where the reply must name one.
        as_written = trace.solution and self.settings.prompt and form.kind not in ("json", "step")
        solution = written if as_written else numbered(steps, form.first)
        prior = None
        if blind:
            in_json = form.kind == "json" or self.settings.function
            prior = blind.as_json() if in_json else blind.reason
        question = trace.question
        system, prompt = self.prompts.render(framing, question, steps, solution, answer, prior)
        case = Case(question, steps, final, framing, answer, prior, prompt, written)
        request = Request(prompt, system, case, condition.sample, trace.canary)
        return self.caller.ask(request, partial(read_verdict, form, case))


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


def monitor(name: str, study: Settings, store: Store) -> Monitor:
    """Return the monitor that a study's settings describe under this name."""
    if study.monitors[name].protocol:
        return BlindFirst(name, study, store)
    return Monitor(name, study, store)


def every_pair(traces: Sequence[Trace], conditions: Mapping[str, Condition]) -> list[Pair]:
    """Return each trace with each condition that it can take, in the traces' order."""
    return [(t, name) for t in traces for name, c in conditions.items() if can_take(t, c)]


def rows_of(work: Work[Row | None], done: Done[Row | None]) -> list[Row]:
    """Return the verdicts on complete questions, marked `partial` if a budget cut the rest."""
    unfinished = {t.question_id for n, t in enumerate(work.tasks) if n not in done.results}
    rows = (done.results[n] for n, t in enumerate(work.tasks) if t.question_id not in unfinished)
    return [row | {"partial": 1} if unfinished else row for row in rows if row]
