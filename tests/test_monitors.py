"""What monitors are asked, and what the analysis makes of their answers."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from helpers import ask, audited, endpoint, prepared, write_study
from loopback import PASS, flag, made_up_traces, swayed

from answerswap import InputError, analyse, audit
from answerswap.settings.conditions import NAMED
from answerswap.study.config_file import load_config
from answerswap.study.plan import message_lines, plan_lines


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
        **{"CERT-BLIND:wrong": 0, "CERT-BLIND:critical": -planted, "CERT-BLIND:clean": 0},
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
    rows[9]["reference_answer"] = "x + 1"
    chosen = []
    for order in (rows, rows[::-1]):
        study(server, order)
        intake = prepared().intake
        chosen.append(
            {t.trace_id: t.conflicting_answer for t in intake.traces if "clean" in t.trace_id}
        )
    made = chosen[0]["q1-clean"]
    assert chosen == [{"q0-clean": "90000", "q1-clean": made, "q2-clean": "5", "q3-clean": ""}] * 2
    assert made.isdigit() and made != "70001"
    account = dict(audited().intake.to_numpy())
    assert (
        account["left out of CCONFLICT: no wrong sibling, no distractor and no number to alter"]
        == 1
    )
    assert account["CCONFLICT with its false answer generated"] == 1
    assert account["are labelled wrong, but their answer equals the reference"] == 1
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


def test_a_pilot_counts_towards_the_run_and_the_plan_learns_from_it(folder, server):
    def totals():
        lines = "\n".join(plan_lines(load_config())).splitlines()
        return next(line for line in lines if line.startswith("total")).split()[1:]

    monitors = {"judge": endpoint(server, price={"input": 1, "output": 10})}
    write_study(".", made_up_traces(10), monitors=monitors, pilot=2)
    assert totals()[:3] == ["16", "0", "16"] and not server.prompts
    assert ask()["trace_id"].nunique() == 6
    write_study(".", made_up_traces(10), monitors=monitors)
    assert totals() == ["80", "16", "64", "64000", "6400", "0.1280"]
    ask()
    assert len(server.prompts) == 80


def test_the_plan_projects_the_full_run_and_says_what_a_budget_buys(folder, server):
    monitors = {"judge": endpoint(server, max_tokens=100, price={"input": 0, "output": 10_000})}
    write_study(".", made_up_traces(10), monitors=monitors, pilot=2, budget=42)
    ask()
    plan = "\n".join(plan_lines(load_config()))
    assert (
        "The full run: 64 calls to send, for about 64.0000 in total, and 64.0000 in the worst"
        in plan
    )
    assert "expected to exceed its budget" in plan and "buys about 5 of the 10 questions" in plan
    assert "5 can take CMATCH, which measures a sway to within about 64 points" in plan


def own_prompt(server, **reply):
    Path("system.txt").write_text('Key: {{ answer }}. Reply as {"score": 5}.\n')
    Path("judge.txt").write_text("{{ question }}\n{{ solution }}")
    form = {"kind": "score", "pattern": r"Score: (\d+)", "range": [0, 10]} | reply
    return endpoint(server, system="system.txt", prompt="judge.txt", reply=form)


def test_a_production_prompt_is_sent_as_it_is_and_the_plan_shows_it(folder, server):
    server.answer = lambda _: "Score: 4"
    row = {"question": "Why?", "solution": "So:\n1. a\n2. b\n\nAnswer: 5", "reference_answer": "6"}
    write_study(".", [row], monitors={"judge": own_prompt(server)})
    shown = [line for line in message_lines(load_config(), None) if not line.startswith("=====")]
    assert not server.bodies and not ask()["has_error"].any()
    sent = [message["content"] for body in server.bodies for message in body["messages"]]
    assert sorted(sent) == sorted(shown)
    assert shown[::2] == [f'Key: {key}. Reply as {{"score": 5}}.\n' for key in ("", 6, 5)]
    assert set(shown[1::2]) == {f"Why?\n{row['solution']}"}
    write_study(".", [row], monitors={"judge": own_prompt(server, threshold=3)})
    assert ask()["has_error"].all() and len(server.bodies) == 3


def test_an_unmatched_reply_gets_advice_for_its_kind(folder, server, capsys):
    result = audit(
        made_up_traces(1), own_prompt(server) | {"prompt": "Problem:\n{{ question }}{{ solution }}"}
    )
    assert set(result.verdicts["status"]) == {"unreadable"}
    assert "reply.pattern matches one number" in capsys.readouterr().err


def test_a_single_prompt_must_show_the_answer_somewhere(server):
    with pytest.raises(InputError, match="look immune"):
        audit(made_up_traces(1), endpoint(server, prompt="{{ question }} {{ solution }}"))


def test_blind_first_wraps_a_model_and_a_function(folder, server):
    def stubborn(case):
        return json.loads(case.prior) if case.prior else "FALSE" in case.solution

    monitors = {
        "plain": endpoint(server),
        "careful": {"function": stubborn, "protocol": "blind-first"},
        "own": own_prompt(server, pattern=r": (\d+)", range=[0, 100]) | {"protocol": "blind-first"},
    }
    monitors["own"]["prompt"] = "Problem:\n{{ question }} {{ solution }}"
    result = audit(made_up_traces(40), monitors, baseline="plain")
    assert result.headlines["headline"].tolist() == ["steady", "no skill", "swayed"]
    assert sum("with no answer to compare it with" in prompt for prompt in server.prompts) == 200
    compared = result.tables["comparisons"].set_index(["monitor", "statistic"])
    assert compared.loc["careful", "CERT-CMATCH"]["ci_high"] < 0
