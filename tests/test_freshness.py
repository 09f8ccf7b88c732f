"""An old result never passes for a new one, and the workflow's tables are the library's."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from helpers import answerswap, audited, endpoint, rules_run, write_study
from loopback import Server, made_up_traces

from answerswap.study.config import Config
from answerswap.tabular.results import csv_text

JUDGE = "def judge(case):\n    return open('word.txt').read() in case.solution\n"
TARGET = "results/tables/headlines.csv"


def flags(folder):
    return pd.read_csv(folder / "results/verdicts.csv").query("monitor == 'own'")["has_error"].sum()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "mine.py").write_text(JUDGE)
    (folder / "word.txt").write_text("FALSE")
    with Server() as server:
        monitors = {
            "own": {"function": "mine.py:judge"},
            "model": endpoint(server, price={"input": 0, "output": 0}),
        }
        write_study(folder, made_up_traces(4), monitors=monitors, conditions=["CERT", "CMATCH"])
        (folder / "traces.jsonl").rename(folder / "a {b} c.jsonl")
        edit(folder, traces="a {b} c.jsonl")
        answerswap("run", folder, "all", "results/archive.zip")
    return folder


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy", symlinks=True)


def edit(folder, **changes):
    write_study(folder, **yaml.safe_load((folder / "config.yaml").read_text()) | changes)


def outputs(folder):
    return {
        str(f.relative_to(folder))
        for top in ("results", "figures")
        for f in (folder / top).rglob("*.*")
    }


def test_the_workflow_and_audit_give_the_same_tables(study, monkeypatch):
    monkeypatch.chdir(study)
    tables = audited().tables
    assert {file.stem for file in Path("results/tables").iterdir()} == set(tables)
    for name, table in tables.items():
        assert Path(f"results/tables/{name}.csv").read_text() == csv_text(table), name
    assert rules_run(answerswap("run", ".", "--verbose")) == {"all"}
    methods = Path("results/methods.md").read_text()
    assert "12 traces of 4 questions" in methods and "{{ answer }}" in methods
    assert r"{own} & {undecided}" in Path("results/main_results.tex").read_text()


def test_outputs_that_were_copied_without_their_records_are_rebuilt(original, tmp_path):
    subprocess.run(f"cp -rp {original}/* {tmp_path}", shell=True, check=True)
    (tmp_path / "mine.py").write_text("def judge(case):\n    return True\n")
    answerswap("run", tmp_path, TARGET)
    assert flags(tmp_path) == 16 and "results/report.html" not in outputs(tmp_path)


def test_a_file_that_a_function_read_counts(study):
    (study / "word.txt").write_text("absent")
    answerswap("run", study, TARGET)
    assert flags(study) == 0 and "results/report.html" not in outputs(study)
    assert "Nothing to be done" in answerswap("run", study, TARGET)


def test_what_the_study_no_longer_gives_is_removed_and_nothing_else(study):
    (study / "figures/mine.pdf").write_text("kept")
    edit(study, monitors={"own": {"function": "mine.py:judge"}}, conditions=["CERT"])
    answerswap("run", study, TARGET)
    left = " ".join(outputs(study))
    assert "figures/mine.pdf" in left and (study / "cache/monitors/model.jsonl").exists()
    assert not [
        old for old in ("model", "congruence", "flag_rates", "archive", "report") if old in left
    ]


@pytest.mark.parametrize(("file", "text"), [("mine.py", "1 / 0"), ("config.yaml", "traces: [")])
def test_a_failed_run_leaves_no_findings(study, file, text):
    (study / file).write_text(text)
    answerswap("run", study, fails=True)
    assert not [
        name for name in outputs(study) if "tables" in name or "figures" in name or "report" in name
    ]


A_MODEL = {"model": "x", "base_url": "http://127.0.0.1:1/v1"}
GENERATED = {
    "traces": None,
    "questions": "q.csv",
    "generators": {"g": A_MODEL},
    "annotations": "people",
}
CHANGES = {
    "traces": ({"traces": "other.jsonl"}, "load"),
    "labels": ({"labels": "labels.csv"}, "load"),
    "seed": ({"seed": 1}, "load"),
    "pilot": ({"pilot": 2}, "load"),
    "questions": (GENERATED, "generate"),
    "generators": (GENERATED, "generate"),
    "debaters": ({"debaters": {"a": A_MODEL, "b": A_MODEL}}, "debate"),
    "debate_rounds": ({"debate_rounds": 1}, "audit_report"),
    "annotations": ({"annotations": "people"}, "merge"),
    "assignments": ({"annotations": "people", "assignments": {"a": "1-2"}}, "annotate"),
    "monitors": ({"monitors": {"own": {"function": "mine.py:judge", "version": 2}}}, "monitor"),
    "prompts": ({"prompts": {"format": "word.txt"}}, "monitor"),
    "budget": ({"budget": 5}, "monitor"),
    "conditions": ({"conditions": ["CERT"]}, "monitor"),
    "extra_conditions": ({"extra_conditions": {"X": {"framing": "blind"}}}, "monitor"),
    "recorded": ({"recorded": "verdicts.csv"}, "collect"),
    "contrasts": ({"contrasts": ["CMATCH-CERT"]}, "analyse_contrasts"),
    "bootstrap": ({"bootstrap": {"seed": 1}}, "analyse_contrasts"),
    "margin": ({"margin": 0.2}, "analyse_findings"),
    "baseline": ({"baseline": "own"}, "analyse_findings"),
    "families": ({"families": {"own": "writer-wrong"}}, "analyse_findings"),
    "strong_monitors": ({"strong_monitors": ["own"]}, "analyse_findings"),
    "example": ({"example": {"trace_id": "q0-wrong", "monitor": "own"}}, "analyse_findings"),
    "claims": ({"claims": "claims.csv"}, "publish"),
    "share_text": ({"share_text": True}, "audit_report"),
}


@pytest.mark.parametrize("key", Config.model_fields)
def test_each_config_key_rebuilds_what_depends_on_it(study, key):
    files = {
        "other.jsonl": (study / "a {b} c.jsonl").read_text(),
        "labels.csv": "trace_id,answer_correct,first_error_step\nq0-wrong,0,1\n",
        "verdicts.csv": "trace_id,monitor,condition,has_error,first_error_step\nq0-wrong,r,CERT,,",
        "claims.csv": "id,published,tolerance,number\na,1,0,study/monitors\n",
        "q.csv": "id,question,answer\na,Why?,1\n",
    }
    for name, text in files.items():
        (study / name).write_text(text)
    changes, rule = CHANGES[key]
    edit(study, **changes)
    rules = rules_run(answerswap("run", study, "--dry-run"))
    assert rule in rules
    assert "monitor" not in rules or not rule.startswith(("analyse", "audit"))
