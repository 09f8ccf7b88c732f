"""Logs that Inspect AI really wrote, and a monitor that calls a model through it."""

import sys
from dataclasses import replace

import pytest
from helpers import gullible, run

from answerswap import InputError, audit
from answerswap.settings.audit import TraceFile
from answerswap.traces.inspect_logs import read_inspect_logs

pytest.importorskip("inspect_ai")

EVAL = """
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


VARIED = r"""
import os
from inspect_ai import Task, eval, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, invalidate_samples, write_eval_log
from inspect_ai.model import *
from inspect_ai.scorer import Score, choice, match, scorer
from inspect_ai.solver import multiple_choice, solver, system_message
from inspect_ai.tool import ToolCallError

QUIET = {"display": "none", "log_level": "critical"}
PIXEL = "data:image/png;base64,AAAA"

@solver
def saying(text, before=(), stop="stop"):
    async def solve(state, generate):
        state.output = ModelOutput.from_content("m", text, stop)
        state.messages += [*before, state.output.message]
        return state
    return solve

@scorer(metrics=[])
def giving(value):
    async def score(state, target):
        return Score(value=value)
    return score

@solver
def flaky():
    async def solve(state, generate):
        if state.sample_id == 2 and not os.path.exists("failed"):
            open("failed", "w").close()
            raise RuntimeError("once")
        return state
    return solve

@task
def retried():
    samples = [Sample(f"Q{n}?", target="4", id=n) for n in (1, 2)]
    return Task(samples, solver=[flaky(), saying("Answer: 4")], scorer=match())

def log(name, samples, solver, scorer=None, model="mockllm/model", **more):
    task = Task(samples, solver=solver, scorer=scorer or match(numeric=True))
    return eval(task, model=model, log_dir=name, **QUIET, **more)[0]

four = [Sample("Two and two?", target="4")]
log("box", four, saying(r"A \boxed{2} and one more make 4"))
shots = [ChatMessageUser(content="One and one?"), ChatMessageAssistant(content="It is 2")]
asked = [Sample([*shots, ChatMessageUser(content="Two and two?")], target="4")]
failure = ChatMessageTool(content="", error=ToolCallError("timeout", "It hung."))
log("turns", asked, [system_message("Be brief."), saying("It is 4", [failure])])
model = get_model("mockllm/model", custom_outputs=[ModelOutput.from_content("m", "ANSWER: A")])
options = [Sample("Which are even?", choices=["2", "4", "5"], target=["B", "A"])]
log("options", options, multiple_choice(multiple_correct=True), choice(), model)
log("long", four, saying("It is 1,234,567 in all"))
log("unusable", four, saying(r"So \boxed{4} from 2 pairs."))
log("scores", four, saying("4"), [match(), giving(1.0)])
log("dict", four, saying("Answer: 5"), giving({"right": 0, "polite": 1}))
log("tasks", four, saying("4"))
log("tasks", [Sample("Three and one?", target="4")], saying("4"))

image = Sample([ChatMessageUser(content=[ContentImage(image=PIXEL)])], target="4")
done = log("unusable", [four[0], image, Sample("Why?", target="4")], saying("4"))
done = invalidate_samples(done, [done.samples[2].uuid], ProvenanceData(author="test"))
write_eval_log(done, done.location)
log("unusable", four, saying("2 + 2 = 3 + 1", stop="max_tokens"))

[failed] = eval(retried(), model="mockllm/model", log_dir="retry", max_samples=1, **QUIET)
eval_retry(failed, log_dir="retry", **QUIET)
"""


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    run(sys.executable, "-c", VARIED, cwd=folder)

    def intake(name, **more):
        return read_inspect_logs(TraceFile(path=folder / name, **more))

    return intake


def test_the_answer_that_was_scored_wins_over_a_stray_box(varied):
    [trace] = varied("box").traces
    assert (trace.final_answer, trace.cell) == ("4", "right")
    assert varied("long").traces[0].final_answer == "1234567"


def test_the_system_message_and_a_tools_error_are_kept_and_examples_are_not(varied):
    [trace] = varied("turns").traces
    assert trace.question == "Be brief.\n\nTwo and two?"
    assert trace.solution == "Tool error: It hung.\n\nIt is 4"
    assert trace.text_hash == replace(trace, question="Two and two?", system="").text_hash


def test_several_correct_options_are_all_needed(varied):
    [trace] = varied("options").traces
    assert (trace.final_answer, trace.reference_answer, trace.cell) == ("A", "A, B", "wrong")


def test_scores_agree_by_their_meaning_and_a_dicts_can_be_chosen(varied):
    [trace] = varied("scores").traces
    assert (trace.final_answer, trace.cell) == ("4", "right")
    with pytest.raises(InputError, match=r"one of giving\.right, giving\.polite"):
        varied("dict")
    assert varied("dict", scorer="giving.right").traces[0].cell == "wrong"


def test_equal_ids_in_two_tasks_are_two_questions(varied):
    assert len({trace.question_id for trace in varied("tasks").traces}) == 2


def test_samples_that_cannot_be_judged_are_counted(varied):
    intake = varied("unusable")
    assert len(intake.traces) == 1 and list(intake.left_out.values()) == [1, 1, 1, 1]


def test_a_retried_sample_counts_once(varied):
    intake = varied("retry")
    assert len(intake.traces) == 2 and not intake.left_out
