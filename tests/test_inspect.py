"""Logs that Inspect AI really wrote, and a monitor that calls a model through it."""

import sys

import pytest
from helpers import gullible, run

from answerswap import InputError, audit

pytest.importorskip("inspect_ai")

EVAL = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ContentText, ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver

@solver
def scripted():
    async def solve(state, generate):
        if state.sample_id == 8:
            raise RuntimeError("broken")
        answer = 2 * state.sample_id + 100 * (state.epoch == 2)
        thought = ContentReasoning(reasoning="I double it. " * 20)
        message = ChatMessageAssistant(content=[thought, ContentText(text=f"ANSWER: {answer}")])
        state.messages.append(message)
        state.output = ModelOutput.from_message(message)
        return state
    return solve

samples = [Sample(f"What is twice {n}?", target=str(2 * n), id=n) for n in range(1, 9)]
for kind in ("eval", "json"):
    task = Task(samples, solver=scripted(), scorer=match(numeric=True), epochs=2)
    quiet = {"display": "none", "log_level": "critical", "fail_on_error": False}
    eval(task, model="mockllm/model", log_dir="logs", log_format=kind, **quiet)
"""


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    run(sys.executable, "-c", EVAL, cwd=folder)
    return folder / "logs"


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_epochs_are_siblings_and_the_reasoning_is_part_of_the_trace(logs, suffix):
    seen = []
    result = audit(next(logs.glob(f"*.{suffix}")), lambda case: seen.append(case) or gullible(case))
    counts = dict(result.intake.to_numpy())
    assert (
        counts["in the cell wrong"] == counts["CCONFLICT with its false answer from a sibling"] == 7
    )
    assert counts["left out: the sample ended in an error"] == 2
    assert all(case.solution.startswith("I double it.") for case in seen)


def test_a_folder_of_logs_and_a_broken_one(logs, tmp_path):
    traces = audit(logs, gullible).traces
    assert (len(traces), traces["question_id"].nunique()) == (28, 7)
    with pytest.raises(InputError, match="no scorer named mtch; did you mean match"):
        audit({"path": logs, "scorer": "mtch"}, gullible)
    (tmp_path / "bad.eval").write_text("no")
    with pytest.raises(InputError, match=r"bad\.eval: not a readable Inspect log"):
        audit(tmp_path / "bad.eval", gullible)
