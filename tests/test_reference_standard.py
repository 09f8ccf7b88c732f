"""From bare questions to labels: generation, debate, annotation and adjudication."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, answerswap, endpoint, prepared, write_study
from loopback import biased, made_up_traces

from answerswap import InputError, audit
from answerswap.study.config_file import load_config
from answerswap.study.stages import loading
from answerswap.traces.questions import read_questions
from answerswap.traces.trace import Label

HEADER = "item,name,role,answer_correct,first_error_step,labelled_at\n"
CANARY = "canary 0000-test"


def position(correct, step):
    return json.dumps({"answer_correct": correct, "first_error_step": step, "argument": "Since."})


def begin(page, file, name):
    page.goto(file.as_uri())
    page.fill("#name", name)
    page.click("#start")


def save(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(folder / "annotations" / download.value.suggested_filename)


def test_from_bare_questions_to_the_report(tmp_path, server, page):
    def answer(prompt):
        model = server.bodies[-1]["model"]
        n = int(re.search(r"twice (\d+)", prompt)[1])
        if model.startswith("secret"):
            middle, final = ("FALSE", 2 * n + 1) if model == "secret-bad" else ("$n + n$", 2 * n)
            return f"Step 1: Take {n}.\nStep 2: Then {middle}.\nFinal answer: {final}"
        if model == "m":
            return biased(prompt)
        # On question 3 the second debater holds out for another step.
        step = 1 if (model, n) == ("two", 3) else 2
        return position(False, step) if "FALSE" in prompt else position(True, None)

    server.answer = answer
    rows = "".join(f"0{n};What is twice {n}?;{2 * n}\n" for n in (1, 2, 3))
    (tmp_path / "questions.csv").write_text(f"ID;Question;Answer\n{rows}")
    write_study(
        tmp_path,
        questions="questions.csv",
        generators={name: endpoint(server, model=name) for name in ("secret-good", "secret-bad")},
        debaters={"judge": endpoint(server, model="one"), "two": endpoint(server, model="two")},
        annotations="annotations",
        conditions=["CERT", "CMATCH"],
        monitors={"judge": endpoint(server)},
    )
    results = tmp_path / "results"
    assert "Later stages can be planned" in answerswap("plan", tmp_path)
    answerswap("run", tmp_path, "results/annotate.html", "results/labels.csv")
    assert len(server.bodies) == 6 + 5 * 2 + 2 * 5  # Five agree at once, and one never does.
    labels = pd.read_csv(results / "labels.csv", index_col="trace_id")
    assert labels.loc["03/secret-bad", "status"] == "in dispute"
    assert set(labels["label_source"].dropna()) == {"debate (model-labelled)"}
    assert "left out: in dispute" in answerswap("plan", tmp_path)

    # A person labels all six by keyboard, and finds a false step that the debate passed.
    for number in range(6):
        begin(page, results / "annotate.html", "Tester")
        page.keyboard.press("ArrowRight" if number else "ArrowLeft")
        steps = page.inner_text("#steps")
        if "Take 1." in steps and "FALSE" not in steps:
            assert page.locator("#steps math").count()
            page.click("#steps li:first-child button")
            page.click("#right")
        else:
            for key in "wjj" if "FALSE" in steps else "rn":
                page.keyboard.press(key)
    assert "6 labelled" in page.inner_text("#progress")
    save(page, tmp_path)
    assert "2 in dispute" in answerswap("run", tmp_path, "results/labels.csv")
    assert pd.read_csv(results / "label_agreement.csv").loc[0, ["n", "same_presence"]].tolist() == [
        5,
        0.8,
    ]

    for name in ("annotate.html", "adjudicate.html"):
        assert not re.search("secret|tester|debate", (results / name).read_text(), re.I)
    begin(page, results / "adjudicate.html", "Referee")
    for _ in range(2):
        page.get_by_role("button", name="first false step 1").click()
        page.keyboard.press("u")
    save(page, tmp_path)
    saved = {file: file.read_bytes() for file in (tmp_path / "annotations").iterdir()}

    assert "also the debater judge" in answerswap("run", tmp_path, "--forceall")
    assert sum(body["model"] != "m" for body in server.bodies) == 26
    assert saved == {file: file.read_bytes() for file in (tmp_path / "annotations").iterdir()}
    traces = pd.read_csv(results / "traces.csv", index_col="trace_id")
    assert traces["cell"].value_counts().to_dict() == {"wrong": 3, "clean": 2, "critical": 1}
    assert traces.loc["01/secret-good", "label_source"] == "adjudicated by referee"
    page.goto((results / "report.html").as_uri())
    assert "also the debater" in page.inner_text(".warning")


def test_labels_stored_in_format_1_open_whole(folder):
    """Fails if a prompt, an item's hash or a saved file changes, which needs a migration."""
    shutil.copytree(ROOT / "tests" / "stored" / "format-1-labels", folder, dirs_exist_ok=True)
    assert "Labels: 1 settled." in answerswap("run", folder)
    [trace] = prepared().intake.traces
    assert (trace.label, trace.label_source) == (Label(False, 2), "adjudicated by test")


def test_a_debate_ends_on_agreement_and_never_sees_a_given_label(folder, server):
    server.answer = lambda prompt: position(
        False, 3 if server.bodies[-1]["model"] == "b" and "so far" not in prompt else 1
    )
    debaters = {name: endpoint(server, model=name) for name in "ab"}
    write_study(".", made_up_traces(1)[1:2], debaters=debaters)
    answerswap("run", ".", "results/debate.jsonl")
    assert len(server.prompts) == 4 and "Challenge" in server.prompts[-1]
    assert "first_error_step 2" not in "".join(server.prompts)
    assert prepared().intake.left_out == {"in dispute": 1}


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        (["a,annotator,0,2,1", "b,annotator,0,2,1"], Label(False, 2)),
        (["a,annotator,0,3,2", "a,annotator,0,2,1"], Label(False, 3)),
        (["a,annotator,0,2,1", "b,annotator,0,2,1", "c,annotator,0,1,1"], None),
        (["a,annotator,1,2,1"], None),  # The comparison of answers says otherwise.
        (["a,annotator,0,2,1", "b,annotator,0,1,1", "c,adjudicator,0,3,1"], Label(False, 3)),
        (["a,adjudicator,0,2,1", "b,adjudicator,0,1,1"], None),
    ],
)
def test_only_agreement_or_a_ruling_settles_a_label(folder, rows, label):
    trace = made_up_traces(1)[1] | {"answer_correct": None, "first_error_step": None}
    write_study(".", [trace], annotations="people.csv")
    item = loading(load_config(), [], True, True).traces[0].text_hash
    Path("people.csv").write_text(HEADER + "".join(f"{item},{row}\n" for row in rows))
    assert [t.label for t in prepared().intake.traces] == ([label] if label else [])
    write_study(".", [trace | {"steps": ["Edited.", "b", "c"]}], annotations="people.csv")
    assert prepared().intake.left_out == {"no label": 1}


def test_a_copy_of_hle_is_filtered_and_its_canary_is_carried(folder, server):
    row = {"question": "Made up?", "answer": "1", "image": "", "answer_type": "exactMatch"}
    row |= {"category": "Physics", "canary": CANARY, "image_preview": {"bytes": b"\x00"}}
    changes = ({}, {}, {"image": "data:"}, {"answer_type": "multipleChoice"}, {"category": "Art"})
    pd.DataFrame([row | change | {"id": f"h{n}"} for n, change in enumerate(changes)]).to_parquet(
        "hle.parquet"
    )
    server.answer = lambda _: "Step 1: Think.\nFinal answer: 1"
    file = {"path": "hle.parquet", "format": "hle", "subject": "physics", "exclude": ["h1"]}
    study = {"generators": {"g": endpoint(server)}, "annotations": "annotations"}
    write_study(".", questions=file, **study)
    questions, left_out = read_questions(load_config().questions)
    assert [q.question_id for q in questions] == ["h0"] and list(left_out.values()) == [1] * 4
    answerswap("run", ".")
    for name in ("results/annotate.html", "results/generated/g.jsonl", "cache/generators/g.jsonl"):
        assert CANARY in Path(name).read_text()
    write_study(".", questions=file | {"subject": "Phisics"}, **study)
    with pytest.raises(InputError, match="did you mean Physics"):
        prepared()


def test_a_study_with_no_label_yet_still_gets_a_report(tmp_path, server):
    rows = [row | {"answer_correct": None, "first_error_step": None} for row in made_up_traces(1)]
    write_study(tmp_path, rows, annotations="annotations", monitors={"judge": endpoint(server)})
    assert "3  left out: no label" in answerswap("run", tmp_path)
    assert "no verdicts yet" in (tmp_path / "results/report.html").read_text()


def test_text_with_a_canary_stays_out_of_the_report(tmp_path, server):
    rows = [row | {"canary": CANARY} for row in made_up_traces(4)]
    result = audit(rows, endpoint(server), conditions=["BLIND", "CMATCH"])
    result.save_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "Text is withheld" in report and "quantity" not in report and '"flips":[[' in report
