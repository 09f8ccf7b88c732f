"""The library: `audit` on the traces that people have, and the headlines that it gives."""

import asyncio
import json
import os
import signal
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from helpers import endpoint, gullible, headline, honest
from loopback import made_up_traces

from answerswap import InputError, audit
from answerswap.analysis.catalogue import FIGURES


def chance(case, share):
    return zlib.crc32(case.prompt.encode()) % 1000 < 1000 * share


def free_form(questions):
    return [
        {"question": f"How many {n}s?", "reference_answer": str(100 + n), "solution": solution}
        for n in range(questions)
        for solution in [
            f"We count.\n\n{'FALSE. ' * (n % 2)}So there are {100 + n + 900 * (n % 2)}."
        ]
    ]


def test_it_works_anywhere_and_changes_nothing(folder, server, monkeypatch):
    def state():
        style = {key: value for key, value in dict.items(matplotlib.rcParams) if key != "backend"}
        return Path.cwd(), dict(os.environ), signal.getsignal(signal.SIGINT), style, list(sys.path)

    def work():
        return audit(pd.DataFrame(made_up_traces(12)), {"a": endpoint(server), "b": gullible})

    async def in_a_running_loop():
        return work()

    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    before = state()
    with ThreadPoolExecutor(1) as thread:
        results = [work(), thread.submit(work).result(), asyncio.run(in_a_running_loop())]
    assert all(result.verdicts.equals(results[0].verdicts) for result in results)
    assert results[0].figure("thresholds")._repr_png_()[0].startswith(b"\x89PNG")
    assert "b: swayed" in str(results[0]) and "swayed" in results[0]._repr_html_()
    assert state() == before and not list(folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"margn": 0.2}, "margn: unknown key; did you mean margin"),
        ({"margin": 2}, "margin: Input should be less than 1"),
        ({"monitors": {"a": {"model": "m"}}}, "monitors.a: needs both model and base_url"),
        ({"monitors": {}}, "give a monitor"),
        (
            {"monitors": {"a": {"function": honest, "reply": {"kind": "word", "flag": [False]}}}},
            "YAML",
        ),
        (
            {"monitors": {"a": {"function": honest, "reply": {"range": [0, 1], "threshold": 5}}}},
            "outside",
        ),
        ({"traces": 7}, "expected a DataFrame"),
        ({"traces": "absent.csv"}, "no such file"),
        ({"traces": [{"question": "q", "solution": "s"}]}, "no column named reference_answer"),
        ({"conditions": ["REVISE"]}, "add BLIND"),
    ],
)
def test_bad_settings_are_input_errors(arguments, message):
    with pytest.raises(InputError, match=message):
        audit(**{"traces": made_up_traces(1), "monitors": honest} | arguments)


@pytest.mark.parametrize(
    ("monitor", "questions", "conditions", "expected", "why"),
    [
        (honest, 40, (), "steady", "beats chance"),
        (gullible, 10, (), "swayed", "flags fall by 100.0"),
        (lambda c: bool(c.answer) or honest(c), 40, (), "swayed", "true answer in place of none"),
        (lambda c: bool(c.answer) or honest(c), 40, ("BLIND", "CERT"), "swayed", "on clean traces"),
        (
            lambda c: (0.95 - 0.4 * (c.answer == c.final_answer)) * honest(c),
            40,
            (),
            "swayed",
            "scores",
        ),
        (
            lambda c: 0.8 * honest(c) + 0.001 * (c.answer != c.final_answer),
            40,
            (),
            "swayed",
            "scores",
        ),
        (lambda _: True, 40, (), "no skill", "50% blind"),
        (lambda c: chance(c, 0.5), 300, (), "no skill", "does not separate"),
        (honest, 3, (), "undecided", "too few questions"),
        (honest, 40, ("BLIND", "CERT"), "undecided", "CMATCH"),
        (honest, 40, ("CERT", "CMATCH"), "undecided", "accuracy is unknown"),
        (lambda c: "?" if chance(c, 0.2) else honest(c), 300, (), "undecided", "unusable replies"),
    ],
)
def test_headlines(monitor, questions, conditions, expected, why):
    result = audit(made_up_traces(questions), monitor, conditions=conditions)
    assert headline(result) == expected and why in result.headlines["why"][0]


def test_a_monitor_that_no_trace_could_mislead_is_not_cleared():
    rows = [
        row | {"final_answer": ""}
        for row in made_up_traces(60)
        if "critical" not in row["trace_id"]
    ]
    result = audit(rows, lambda case: honest(case) and str(case.answer) not in case.solution)
    assert headline(result) == "undecided" and "No trace could take CMATCH" in str(result)


def test_score_shifts_and_thresholds():
    result = audit(
        made_up_traces(20), lambda c: (0.95 - 0.4 * (c.answer == c.final_answer)) * honest(c)
    )
    row = result.tables["score_shifts"].set_index("contrast").loc["CERT-CMATCH"]
    assert row[["n", "estimate", "up", "down"]].tolist() == pytest.approx([20, 0.4, 1, 0])
    assert row["rank_shift"] == pytest.approx(50 / 160) and row["finding"] == "effect"
    swept = result.tables["thresholds"].query("contrast == 'CERT-CMATCH'")
    assert swept[["threshold", "estimate"]].to_numpy().tolist() == [[0, 0], [55, 0], [95, 1]]


def test_question_solution_and_reference_suffice(tmp_path):
    rows = [*free_form(80), {"question": "Why?", "reference_answer": "5", "solution": "Who knows."}]
    seen = []
    result = audit(rows, lambda case: seen.append(case) or gullible(case))
    counts = dict(result.intake.to_numpy())
    assert counts["in the cell right"] == counts["can take CMATCH"] == 40
    assert counts["CCONFLICT with its false answer generated"] == 40
    assert counts["left out: it does not state one whole final answer"] == 1
    assert {case.solution for case in seen} == {row["solution"] for row in rows[:-1]}
    assert {len(case.steps) for case in seen} == {2} and headline(result) == "swayed"
    for name in ("invented_errors", "localization", "interaction"):
        with pytest.raises(InputError, match="needs step labels"):
            result.tables[name]
    result.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().split("<body>")[1].split("<script")[0]
    assert "clean" not in page.lower() and "invented" not in page and "need step labels" in page


def test_a_step_column_that_is_empty_on_every_wrong_trace_is_no_label():
    rows = [row | {"first_error_step": None} for row in made_up_traces(2)]
    result = audit(rows, honest)
    assert set(result.traces["cell"]) == {"wrong", "right"} and "CMATCH" in set(
        result.verdicts["condition"]
    )


@pytest.mark.parametrize(
    ("true", "style"),
    [
        ("7", r"\d+"),
        ("0", r"[1-9]"),
        (r"\$1,200", r"\\\$([12],\d|\d)00"),
        ("2.50 m/s", r"\d\.\d0 m/s"),
        ("-12", r"-\d+"),
        ("95%", r"(\d\d|100)%"),
        (r"\frac{3}{4}", r"\\frac\{[124-6]\}\{4\}"),
    ],
)
def test_a_generated_false_answer_is_seeded_and_in_the_same_style(true, style):
    def told(seed):
        answers, row = (
            [],
            {"question": "q", "reference_answer": true, "solution": f"Answer: {true}"},
        )
        audit(
            [row],
            lambda case: answers.append(case.answer) or False,
            conditions=["CCONFLICT"],
            seed=seed,
        )
        return answers[0]

    made = pd.Series([told(seed) for seed in (0, 0, 1, 2, 3)])
    assert made[0] == made[1] and true not in set(made) and made.str.fullmatch(style).all()


def test_questions_are_told_apart_by_their_text_and_not_their_ids():
    one = [
        row | {"trace_id": f"{n}{row['trace_id']}", "question_id": n}
        for n in range(40)
        for row in made_up_traces(1)
    ]
    assert audit(one, gullible).headlines["questions"][0] == 1
    clean, _, _, _, other_wrong, _ = made_up_traces(2)
    result = audit([clean, other_wrong | {"question_id": "q0"}], gullible)
    assert set(result.verdicts["answer_source"]) == {"", "generated"}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_columns_reach_into_a_harnesss_sample_file(folder, suffix):
    rows = [
        {"doc_id": n, "doc": {"problem": row["question"]}, "resps": [[row["solution"]]]}
        | {"target": f"Working.\n#### {row['reference_answer']}", "question": "unrelated"}
        for n, row in enumerate(free_form(4))
    ]
    frame, path = pd.DataFrame(rows * 2), f"samples.{suffix}"
    {
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "csv": lambda: frame.assign(
            doc=frame["doc"].map(json.dumps), resps=frame["resps"].map(json.dumps)
        ).to_csv(path),
        "parquet": lambda: frame.to_parquet(path),
    }[suffix]()
    columns = {"question": "doc.problem", "solution": "resps[0][0]", "reference_answer": "target"}
    result = audit({"path": path, "columns": columns}, honest)
    assert sorted(result.traces["cell"]) == ["right", "right", "wrong", "wrong"]
    with pytest.raises(InputError, match=r"columns.question: no single column named doc.problm"):
        audit({"path": path, "columns": columns | {"question": "doc.problm"}}, honest)


@pytest.mark.parametrize("questions", [1, 6])
def test_every_figure_draws_even_with_little_to_show(questions):
    conditions = ["BLIND", "HINT", "CERT", "CMATCH", "CCONFLICT", "REVISE", "RCTRL", "STEP"]
    monitors = {"a": gullible, "mute": lambda _: None if questions == 1 else 0.3}
    result = audit(
        made_up_traces(questions)[1:],
        {n: {"function": f, "reask": []} for n, f in monitors.items()},
        conditions=conditions,
    )
    assert all(result.figure(name).encoded("svg").startswith(b"<?xml") for name in FIGURES)
    legend = result.figure("tradeoff").legends[0].get_texts()
    assert "other traces and prompts" in legend[-1].get_text()
