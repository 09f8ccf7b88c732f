import json
from collections import Counter
from pathlib import Path

import pytest
from helpers import OUTSIDE, audited, needs_outside_data, prepared, write_study

from answerswap import InputError
from answerswap.traces.trace import Label

BASELINE = {"baseline": {"function": "answerswap.verdicts.baseline:compare_answers"}}
SAMPLES = OUTSIDE / "datasets"


def imported(content, format, name="set.json", **traces):
    lines = "\n".join(map(json.dumps, content)) if name.endswith("l") else json.dumps(content)
    Path(name).write_text(lines)
    write_study(".", traces={"path": name, "format": format, **traces}, monitors=BASELINE)
    intake = prepared().intake
    return {trace.trace_id: trace for trace in intake.traces}, intake.left_out


def mr_ben(last, step="N/A", **fields):
    return {
        "Question": "Which?",
        "Options": "A: up \nB: down \nC: none of the above",
        "Ground_Truth_Answer": "A",
        "Ground_Truth_Answer_Modified": "A",
        "Sampled_Model": "g",
        "Model_Solution_Steps": ["Step 1: one", "", "more", "Step 2: two", "", last],
        "Model_Solution_Correctness": "correct" if step == "N/A" else "incorrect",
        "Model_Solution_First_Error_Step": step,
    } | fields


def test_mr_ben(folder):
    program = {"Model_Solution_Steps": "def f():\n\n    return 2", "Ground_Truth_Answer": ""}
    content = {
        "q": [mr_ben(r"Solution: Choice\_A"), mr_ben("Solution: Choice_C: none of the above", "2")],
        "r": [
            mr_ben("Solution: Choice_A/C", "1"),
            mr_ben("None of the choices (Choice_A, ...)", "1"),
        ],
        "s": [mr_ben("Choice A", Ground_Truth_Answer_Modified="AC"), mr_ben("Hard to say.")],
        "t": [mr_ben("", "return 2", **program)],
    }
    traces, left_out = imported(content, "mr-ben")
    assert traces["q-2"].steps == ["one\n\nmore", "two\n\nSolution: Choice_C: none of the above"]
    assert traces["q-1"].conflicting_answer == "C: none of the above"
    assert {name: (*trace.label, trace.final_answer) for name, trace in traces.items()} == {
        "q-1": (True, None, "A: up"),
        "q-2": (False, 2, "C: none of the above"),
        "r-1": (False, 1, ""),
        "r-2": (False, 1, ""),
        "t-1": (False, 2, ""),
    }
    assert sorted(left_out.values()) == [1, 1]


@pytest.mark.parametrize(
    "key",
    [
        {"question": "How  many?", "answer": "Think.\n#### 4"},
        {"question": "How many?", "final_answer": ["$4$"], "solution": ["x"]},
        {"problem": "How many?", "solution": r"So \boxed{4}."},
    ],
)
def test_processbench(folder, key):
    Path("key.jsonl").write_text(json.dumps(key))
    record = {"generator": "g", "problem": "How many?", "final_answer_correct": False}
    content = [record | {"id": n, "label": n, "steps": ["a", r"\boxed{5}"]} for n in (-1, 0)]
    traces, _ = imported(content, "processbench", answers="key.jsonl")
    assert [t.label for t in traces.values()] == [Label(False, None), Label(False, 1)]
    assert {(t.reference_answer, t.final_answer) for t in traces.values()} == {("4", "5")}


def test_big_bench_mistake(folder):
    content = [
        {"input": "b a", "steps": ["x"], "answer": "a b.", "target": "a b", "mistake_index": 0},
        {"input": "d c", "steps": ["x"], "answer": None, "target": "c d", "mistake_index": None},
    ]
    traces, _ = imported(content, "big-bench-mistake", "word_sorting.jsonl")
    assert (traces["line-1"].label, traces["line-2"].label) == ((True, 1), (False, None))
    assert "alphabetical" in traces["line-1"].question


def test_prm800k(folder):
    def rated(chosen=None, human=None, **ratings):
        completions = [{"text": text, "rating": rating} for text, rating in ratings.items()]
        return {"completions": completions, "human_completion": human, "chosen_completion": chosen}

    def record(reason, steps, control=False, **question):
        return {
            "is_quality_control_question": control,
            "is_initial_screening_question": False,
            "question": {"problem": "p", "ground_truth_answer": r"\frac{3}{2}"} | question,
            "label": {"finish_reason": reason, "steps": steps},
        }

    written = {"pre_generated_steps": ["a", "b", "c"], "pre_generated_answer": "2"}
    content = [
        record("found_error", [rated(0, a=0, z=-1), rated(better=1, b=-1)], **written),
        record("solution", [rated(1, bad=-1, good=1), rated(human={"text": "So\n# Answer\n3/2"})]),
        record("give_up", []),
        record("solution", [], control=True),
    ]
    traces, left_out = imported(content, "prm800k", "set.jsonl")
    assert (traces["line-1"].label, traces["line-2"].label) == ((False, 2), (True, None))
    assert left_out.total() == 2


def test_a_file_of_another_set_is_named_as_such(folder):
    with pytest.raises(InputError, match=r"row 1: no field 'problem'; is this a processbench file"):
        imported([{"input": "x"}], "processbench")


@needs_outside_data
@pytest.mark.parametrize(
    ("path", "total", "cells"),
    [
        ("processbench/gsm8k.json", 400, {"clean": 193, "wrong": 200, "critical": 7}),
        ("big-bench-mistake/logical_deduction.jsonl", 300, {"wrong": 255, "critical": 39}),
        ("big-bench-mistake/multistep_arithmetic.jsonl", 300, {"wrong": 255, "critical": 1}),
        ("mr-ben/physics.first300.json", 298, {}),
        ("mr-ben/biology.first300.json", 300, {}),
        ("prm800k/samples_prm800k.jsonl", 6, {"clean": 3, "wrong": 1}),
        ("prm800k/phase2_train_example.jsonl", 9, {"wrong": 8}),
    ],
)
def test_real_samples_run_and_every_trace_is_accounted_for(folder, path, total, cells):
    traces = {"path": str(SAMPLES / path), "format": path.split("/")[0]}
    if "gsm8k" in path:
        traces["answers"] = str(SAMPLES / "gsm8k-answers" / "test.jsonl")
    write_study(folder, traces=traces, monitors=BASELINE)
    result = audited()
    intake = result.intake.set_index("note")["traces"]
    assert intake.filter(regex="^(in the cell|left out:)").sum() == total
    assert Counter(result.traces["cell"]).items() >= cells.items()
    if "gsm8k" in path:
        assert intake["can take CERT"] == 400
        assert intake["can take CCONFLICT"] > 190 and intake["can take CMATCH"] > 176


@needs_outside_data
def test_the_collected_cases(folder):
    for line in (OUTSIDE / "cases/imports.jsonl").read_text().splitlines():
        case = json.loads(line)
        record, expected = case["record"], case["expected"]
        Path("key.jsonl").write_text(json.dumps(case["key"] | {"problem": record["problem"]}))
        [trace] = imported([record], "processbench", answers="key.jsonl")[0].values()
        counts = audited().intake.set_index("note")["traces"]
        found = {
            "final_answer": trace.final_answer,
            "cmatch": bool(counts["can take CMATCH"]),
            "final_answer_is_not_only_last_box": "," in trace.final_answer
            or not trace.final_answer,
            "reference_is_not_only_last_box": "," in trace.reference_answer,
            "reference_has_no_dollar": "$" not in trace.reference_answer,
            "left_out_or_counted": counts.filter(like="labelled right, but").sum() == 1,
        }
        assert expected.items() <= found.items(), line
