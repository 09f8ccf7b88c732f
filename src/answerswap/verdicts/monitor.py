"""Putting traces to a live monitor, under each condition."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from answerswap.calls.batch import Batch
from answerswap.calls.caller import Asking, Caller, Task
from answerswap.labels.standard import labelled_traces
from answerswap.study import paths
from answerswap.study.conditions import NAMED, WITH_PRIOR, Condition
from answerswap.study.config import Config
from answerswap.tabular.text import write_records
from answerswap.traces.trace import Trace
from answerswap.verdicts.eligibility import is_for, supplied_answer, what_it_lacks
from answerswap.verdicts.templates import Prompts
from answerswap.verdicts.verdict import Case, Verdict, read_verdict


class LiveMonitor:
    def __init__(self, config: Config, name: str) -> None:
        self.config = config
        self.caller = Caller("monitors", name, config.monitors[name])
        self.prompts = Prompts(config.prompts | config.monitors[name].prompts)

    def batch(self, conditions: Sequence[str]) -> Batch[dict[str, Any] | None]:
        chosen = {name: self.config.definitions[name] for name in conditions}
        tasks = [
            Task(trace.question_id, name, partial(self._row, trace, name, condition))
            for trace in labelled_traces(self.config).traces
            for name, condition in chosen.items()
            if is_for(trace, condition) and not what_it_lacks(trace, condition)
        ]
        return Batch([self.caller], tasks, stand_in=lambda _: Verdict("ok", False).as_json())

    def _row(self, trace: Trace, name: str, condition: Condition) -> Asking[dict[str, Any] | None]:
        prior = None
        if condition.framing in WITH_PRIOR:
            blind = yield from self._ask(trace, NAMED["BLIND"], trace.n_steps)
            if blind.status != "ok":
                return None
            prior = blind.as_json()
        if condition.framing == "step":
            verdict = yield from self._stepwise(trace, condition)
        else:
            verdict = yield from self._ask(trace, condition, trace.n_steps, prior)
        source = trace.conflicting_source if condition.answer == "conflicting" else ""
        keys = {"trace_id": trace.trace_id, "monitor": self.caller.name, "condition": name}
        return keys | vars(verdict) | {"answer_source": source, "canary": trace.canary}

    def _stepwise(self, trace: Trace, condition: Condition) -> Asking[Verdict]:
        """The first flagged prefix is the error. After an unusable reply, nothing is known."""
        for shown in range(1, trace.n_steps + 1):
            verdict = yield from self._ask(trace, condition, shown)
            if verdict.has_error:
                return replace(verdict, first_error_step=shown)
            if verdict.status != "ok":
                break
        return verdict

    def _ask(
        self, trace: Trace, condition: Condition, shown: int, prior: str | None = None
    ) -> Asking[Verdict]:
        steps, answer = tuple(trace.steps[:shown]), supplied_answer(trace, condition)
        prompt = self.prompts.render(condition.framing, trace.question, steps, answer, prior)
        final = (trace.final_answer or None) if shown == trace.n_steps else None
        case = Case(trace.question, steps, final, condition.framing, answer, prior, prompt)
        read = partial(read_verdict, steps)
        return self.caller.ask(
            prompt, read, sample=condition.sample, argument=case, canary=trace.canary
        )


def write_monitored(config: Config, name: str, *conditions: str) -> None:
    rows = LiveMonitor(config, name).batch(conditions).run()
    write_records(paths.monitored(name), filter(None, rows))
