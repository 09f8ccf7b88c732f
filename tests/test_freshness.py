"""An old result never passes for a new one, and the workflow's tables are the library's."""

import random
import shutil
import subprocess
import zipfile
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


def test_no_file_is_deleted_that_no_job_wrote(study):
    mine = ["figures/ladder.pdf", "results/report.html", "results/labels.csv", "logs/merge.log"]
    for text in ("first", "second"):
        for name in mine:
            (study / name).write_text(text)
        assert "Set aside in set-aside/" in answerswap("run", study, TARGET)
    for name in mine:
        kept = [file.read_text() for file in sorted(study.glob(f"set-aside/*/{name}"))]
        assert kept == ["first", "second"] and not (study / name).exists()


def test_an_input_among_the_results_is_refused_and_left_where_it_is(study):
    for name in ("results/labels.csv", "results/traces.csv"):
        (study / "results/labels.csv").write_text("mine")
        before = (study / name).read_bytes()
        edit(study, traces=name)
        assert "copy this input elsewhere" in answerswap("run", study, fails=True)
        assert (study / name).read_bytes() == before


def test_an_edit_leaves_what_does_not_depend_on_it(study):
    answerswap("run", study, TARGET)
    edit(study, margin=0.2)
    assert "Nothing to be done" in answerswap("run", study, "results/verdicts.csv")
    assert "results/verdicts.csv" in outputs(study) and TARGET not in outputs(study)


def contents(folder, name):
    """An output's bytes, without the hashes of the cache, whose ids are random."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(folder / name) as archive:
            return {member: archive.read(member) for member in archive.namelist()}
    return (folder / name).read_bytes().partition(b'"reads":')[0]


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_and_targets_every_output_equals_a_fresh_builds(study, tmp_path, seed):
    chance, words = random.Random(seed), ["FALSE", "absent", "Start", "So it is 9"]
    edit(study, monitors={"own": {"function": "mine.py:judge"}}, bootstrap={"resamples": 50})
    answerswap("run", study, "results/archive.zip")
    edits = [
        lambda: (study / "word.txt").write_text(words.pop()),
        lambda: (study / "word.txt").write_text(words.pop()),
        lambda: edit(study, margin=chance.random() / 2, pilot=chance.choice([3, 4])),
        lambda: (study / chance.choice(sorted(outputs(study)))).unlink(),
        lambda: (study / "mine.py").write_text(JUDGE.replace(" in ", " not in ")),
    ]
    targets = ["results/verdicts.csv", TARGET, "results/loaded.jsonl", "results/monitors/own.jsonl"]
    for step, change in enumerate(chance.sample(edits, 4)):
        change()
        answerswap("run", study, chance.choice(targets))
        made = ["results", "figures", "logs", "cache", ".*"]
        fresh = shutil.copytree(study, tmp_path / str(step), ignore=shutil.ignore_patterns(*made))
        answerswap("run", fresh, *outputs(study))
        assert [n for n in outputs(study) if contents(study, n) != contents(fresh, n)] == []


@pytest.mark.parametrize("target", ["results/verdicts.csv", "results/archive.zip"])
def test_a_target_is_rebuilt_after_a_file_that_a_function_read_is_edited(tmp_path, target):
    (tmp_path / "mine.py").write_text(JUDGE)
    monitors = {"own": {"function": "mine.py:judge"}}
    write_study(tmp_path, made_up_traces(2), monitors=monitors, conditions=["HINT"])
    for word, expected in (("FALSE", 4), ("absent", 0)):
        (tmp_path / "word.txt").write_text(word)
        answerswap("run", tmp_path, target)
        assert flags(tmp_path) == expected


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
    "published": ({"published": True}, "draw"),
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
