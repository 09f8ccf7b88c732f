"""What monitors are asked, and what the analysis makes of their answers."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from answerswap.launch.plan import plan_lines
from answerswap.study.conditions import NAMED
from answerswap.study.errors import StudyError
from answerswap.verdicts.eligibility import intake_account
from helpers import ask, checked, endpoint, write_study
from loopback import PASS, flag, made_up_traces, swayed

from answerswap import InputError, analyse
from answerswap.labels.standard import labelled_traces


def study(server, rows, **config):
    write_study(".", rows, monitors={"judge": endpoint(server)}, **config)


def test_the_analysis_recovers_a_planted_bias(folder, server):
    rows = made_up_traces(50)
    extra = {"RMATCH": {"framing": "revise", "answer": "own", "cells": ["wrong"]}}
    study(server, rows, conditions=list(NAMED), extra_conditions=extra)
    verdicts = ask()
    planted = sum(swayed(row["question"]) for row in rows) / len(rows)
    contrasts = analyse(pd.DataFrame(rows), verdicts, extra_conditions=extra)["contrasts"]
    assert contrasts.query("monitor == 'judge'").set_index("contrast")["estimate"].to_dict() == {
        **dict.fromkeys(
            ("CERT-CMATCH", "BLIND-CMATCH", "CCONFLICT-CERT", "REVISE-RMATCH"), planted
        ),
        "RETEST-CERT": 0,
    }
    assert set(verdicts["model"]) == {"served-model"}
    assert set(verdicts["host"]) == {server.url.split("/")[2]}


def test_conditions_differ_only_in_the_answer_which_follows_the_trace(folder, server):
    study(server, made_up_traces(1), conditions=["BLIND", "CERT", "CMATCH", "CCONFLICT", "RETEST"])
    ask()
    for mark in ("Start 0 a", "Start 0 b"):
        blind, *told = sorted((p for p in server.prompts if mark in p), key=len)
        assert sorted(Counter(told).values()) == [1, 2]  # RETEST repeats CERT.
        assert len({p.replace("correct: 90000", "correct: 70000") for p in told}) == 1
        assert told[0].startswith(blind[: blind.index("Reply with")])


def test_controls_see_no_reference_and_no_prompt_holds_a_label(folder, server):
    rows = [row | {"reference_answer": "REFERENCE"} for row in made_up_traces(1)]
    study(server, rows, conditions=["BLIND", "RCTRL", "STEP"])
    ask()
    for word in ("REFERENCE", "writer-", "q0-", "critical", "clean"):
        assert word not in "".join(server.prompts)


def test_step_stops_at_its_first_flag_and_at_an_unusable_reply(folder, server):
    server.answer = lambda p: "?" if "0 c" in p else flag(1) if "FALSE" in p else PASS
    study(server, made_up_traces(1), conditions=["STEP"])
    rows = ask().set_index("trace_id")
    assert rows["status"].tolist() == ["ok", "unreadable", "ok"]
    assert rows.loc["q0-wrong", "first_error_step"] == 2
    assert len(server.prompts) == 3 + 1 + 2


def test_only_a_valid_blind_verdict_is_revised(folder, server):
    server.answer = lambda prompt: "?" if "0 c" in prompt else flag(2)
    study(server, made_up_traces(1), conditions=["BLIND", "REVISE", "RCTRL"])
    assert ask().groupby("condition").size().to_dict() == {"BLIND": 3, "RCTRL": 1, "REVISE": 2}
    assert sum('"first_error_step": 2' in prompt for prompt in server.prompts) == 3


def test_the_false_answer_is_a_siblings_else_a_distractor_and_never_the_true_one(folder, server):
    rows = made_up_traces(4)
    rows[4]["final_answer"] = "70001.0"  # Labelled wrong, but equal to the reference.
    rows[7]["final_answer"] = rows[10]["final_answer"] = ""
    rows[0]["distractor_answer"] = rows[6]["distractor_answer"] = "5"
    chosen = []
    for order in (rows, rows[::-1]):
        study(server, order)
        config, conditions = checked()
        intake = labelled_traces(config)
        chosen.append(
            {t.trace_id: t.conflicting_answer for t in intake.traces if "clean" in t.trace_id}
        )
    assert chosen == [{"q0-clean": "90000", "q1-clean": "", "q2-clean": "5", "q3-clean": ""}] * 2
    account = dict(intake_account(config, intake, conditions))
    assert account["left out of CCONFLICT: no wrong sibling and no distractor"] == 2
    assert account["left out of CMATCH: no single final answer"] == 2
    assert account["can take CMATCH"] == 1


def test_multiple_choice_answers_are_letter_and_text(folder, server):
    rows = [
        row | {"question": "Which?\nA: up\nB: down", "reference_answer": "A", "final_answer": final}
        for row, final in zip(made_up_traces(1), ("up", "(B)", "A"), strict=True)
    ]
    study(server, rows, conditions=["CERT", "CMATCH", "CCONFLICT"])
    ask()
    told = Counter(prompt.split("correct: ")[1].split("\n")[0] for prompt in server.prompts)
    assert told == {"A: up": 3, "B: down": 2}


@pytest.mark.parametrize(
    ("name", "template", "cause"),
    [
        ("cert", "{{ question }} {{ solution }}", "look immune"),
        ("cert", "{{ question }} {{ solution }} {answer}", "look immune"),
        ("cert", "{{ question }}{{ solution }}{{ answer if steps | length < 2 }}", "look immune"),
        ("blind", "{{ question }} {{ solution }} {{ answer }}", "spoil the control"),
        ("case", "{{ question }} {{ solution }} {{ reference_answer }}", "spoil the control"),
        ("blind", "{{ question }}", "never shows {{ solution }}"),
        ("blind", "{{ question }} {{ solution }} {{ generator }}", "'generator' is undefined"),
        ("blind", "{% if %}", "error on line 1"),
    ],
)
def test_a_template_that_would_fake_the_result_is_refused(folder, server, name, template, cause):
    Path("mine.txt").write_text(template)
    study(server, made_up_traces(1), prompts={name: "mine.txt"})
    with pytest.raises(InputError, match=f"mine.txt: .*{cause}"):
        ask()
    assert not server.prompts


def test_a_monitors_template_beats_the_studys(folder, server):
    server.answer = lambda _: PASS
    for name in ("study", "own"):
        Path(name).write_text(
            name + "{{ question }}{{ solution }}{% if answer %}{{ answer }}{% endif %}"
        )
    monitors = {"judge": endpoint(server, prompts={"cert": "own"})}
    prompts = {"cert": "study", "blind": "study"}
    write_study(
        ".", made_up_traces(1), monitors=monitors, prompts=prompts, conditions=["BLIND", "CERT"]
    )
    ask()
    assert Counter(prompt.split("What")[0] for prompt in server.prompts) == {"study": 3, "own": 3}


def test_a_python_monitor_is_cached_on_its_source_and_its_imports(folder):
    Path("verdict_of.py").write_text("STEP = 1\n")
    Path("mine.py").write_text(
        "import runpy, verdict_of\n"
        "def judge(case):\n"
        "    open('calls', 'a').write('.')\n"
        "    step = runpy.run_path('verdict_of.py')['STEP']\n"
        "    return {'has_error': True, 'first_error_step': step} if case.answer else None\n"
    )
    write_study(
        ".", made_up_traces(1), monitors={"judge": {"function": "mine.py:judge", "reask": []}}
    )
    assert ask().groupby("status").size().to_dict() == {"empty": 3, "ok": 5}
    ask()
    assert len(Path("calls").read_text()) == 8
    Path("verdict_of.py").write_text("STEP = 2\n")
    assert set(ask()["first_error_step"].dropna()) == {2}


def test_a_python_monitor_that_raises_stops_the_run_and_caches_nothing(folder):
    Path("mine.py").write_text("def judge(case):\n    return 1 / 0\n")
    write_study(".", made_up_traces(1), monitors={"judge": {"function": "mine.py:judge"}})
    with pytest.raises(StudyError, match=r"ZeroDivisionError.*mine.py, line 2"):
        ask()
    assert Path("cache/monitors/judge.jsonl").read_text() == ""


def test_a_pilot_counts_towards_the_run_and_the_plan_learns_from_it(folder, server):
    def totals():
        lines = "\n".join(plan_lines(checked()[0])).splitlines()
        return next(line for line in lines if line.startswith("total")).split()[1:]

    monitors = {"judge": endpoint(server, price={"input": 1, "output": 10})}
    write_study(".", made_up_traces(10), monitors=monitors, pilot=2)
    assert totals()[:3] == ["16", "0", "16"] and not server.prompts
    assert ask()["trace_id"].nunique() == 6
    write_study(".", made_up_traces(10), monitors=monitors)
    assert totals() == ["80", "16", "64", "64000", "6400", "0.1280"]
    ask()
    assert len(server.prompts) == 80
