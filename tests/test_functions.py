"""Python functions as monitors: what they may return, how they are loaded, and when they rerun."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, ask, write_study
from loopback import flag, made_up_traces

from answerswap import StudyError, audit

COUNTING = "def judge(case):\n    open('calls', 'a').write('.')\n    return {}\n"


def study(function, files, **settings):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    write_study(".", made_up_traces(1), monitors={"judge": {"function": function, **settings}})


def calls():
    return len(Path("calls").read_text())


@pytest.mark.parametrize(
    ("value", "reply", "expected"),
    [
        (np.True_, {}, [1, None, None]),
        (0.25, {}, [0, None, 25]),
        (
            np.float32(7),
            {"range": [0, 10], "threshold": 8, "higher": "sound"},
            [1, None, pytest.approx(30)],
        ),
        (np.array([0.75, 0.25, 0]), {}, [1, 2, 100]),
        ([0.25, 0.25, 0.75], {"higher": "error"}, [1, 3, 75]),
        ({"has_error": True, "first_error_step": 0}, {"first": 0}, [1, 1, None]),
        ({"score": 0.75, "reason": "So."}, {}, [1, None, 75]),
        (flag(2), {}, [1, 2, None]),
        ("No", {"kind": "word", "flag": "No", "pass": "Yes"}, [1, None, None]),
        (float("nan"), {}, [None, None, None]),
        ({"has_error": False, "first_error_step": 2}, {}, [None, None, None]),
    ],
)
def test_what_a_function_may_return(value, reply, expected):
    verdicts = audit(
        made_up_traces(1), {"a": {"function": lambda _: value, "reply": reply}}
    ).verdicts
    said = verdicts[["has_error", "first_error_step", "error_confidence"]]
    assert said.to_numpy(object, na_value=None)[0].tolist() == expected


def test_a_score_off_the_scale_and_steps_off_by_one_are_pointed_out():
    with pytest.raises(StudyError, match="outside 0 to 1; give its scale"):
        audit(made_up_traces(1), lambda _: 85)
    with pytest.warns(UserWarning, match="off by one.*set reply.first to 0"):
        audit(made_up_traces(3), lambda _: {"has_error": True, "first_error_step": 1})


def test_blaming_the_conclusion_is_not_taken_for_miscounting():
    def third(_):
        return {"has_error": True, "first_error_step": 3}

    rows = made_up_traces(3)
    assert not any(audit(rows, third).headlines["warning"].fillna(""))
    with pytest.warns(UserWarning, match="off by one.*set reply.first to 1"):
        audit([row | {"steps": [*row["steps"], "Done."]} for row in rows], third)


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({"mine.py": COUNTING.format("'1' in open('p.txt').read()"), "p.txt": "0"}, "p.txt"),
        (
            {"mine.py": "from sub.a import X\n" + COUNTING.format("X"), "sub/a.py": "X = 0"},
            "sub/a.py",
        ),
        ({"mine.py": COUNTING.format("__import__('late').X"), "late.py": "X = 0"}, "late.py"),
        ({"mine.py": COUNTING.format("0")}, "mine.py"),
    ],
)
def test_whatever_a_function_reads_or_imports_counts(folder, files, edited):
    study("mine.py:judge", files)
    assert not ask()["has_error"].any() and not ask()["has_error"].any() and calls() == 8
    Path(edited).write_text(files[edited].replace("0", "1"))
    assert ask()["has_error"].all() and calls() == 16
    study("mine.py:judge", {}, version=2)
    assert ask()["has_error"].all() and calls() == 24


def test_a_module_of_an_installed_package_counts(folder, tmp_path_factory, monkeypatch):
    package = tmp_path_factory.mktemp("site-packages") / "pack"
    monkeypatch.syspath_prepend(package.parent)
    for value in (False, True):
        files = {
            "__init__.py": "",
            "m.py": "from .x import X\njudge = lambda _: X",
            "x.py": f"X={value}",
        }
        study("pack.m:judge", {package / name: text for name, text in files.items()})
        assert set(ask()["has_error"]) == {value}


@pytest.mark.parametrize("function", ["pkg.mod:judge", "pkg/mod.py:judge"])
def test_a_function_may_import_its_own_package_print_and_start_processes(folder, function):
    source = (
        "import multiprocessing\nfrom pkg.other import X\nfrom . import other\n"
        "def work(step):\n    return 'FALSE' in step\n"
        "def judge(case):\n    print('hello')\n    with multiprocessing.Pool(2) as pool:\n"
        "        return any(pool.map(work, case.steps))\n"
    )
    study(function, {"pkg/__init__.py": "", "pkg/other.py": "X = 1", "pkg/mod.py": source})
    assert Counter(ask()["has_error"]) == {1: 5, 0: 3}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def judge(case):\n    return 1 / 0\n", r"ZeroDivisionError.*mine.py, line 2"),
        ("def judge(:\n", "SyntaxError"),
        ("import absent\n", "No module named 'absent'"),
        ("", "no function named judge"),
        ("import os\ndef judge(case):\n    os._exit(7)\n", "ended its process, with status 7"),
        ("def judge(case):\n    return object()\n", "which is no verdict"),
    ],
)
def test_a_function_that_fails_stops_the_run_and_caches_nothing(folder, source, message):
    study("mine.py:judge", {"mine.py": source})
    with pytest.raises(StudyError, match=message):
        ask()
    assert Path("cache/monitors/judge.jsonl").read_text() == ""


def test_a_function_in_memory_is_cached_on_its_code_its_values_and_its_files(folder):
    asked, limits = [], {"cut": 0}

    def make(word):
        async def judge(case):
            asked.append(case)
            return word in case.solution or limits["cut"] > int(Path("cut.txt").read_text())

        return judge

    def flags(monitor):
        return audit(made_up_traces(1), {"judge": monitor}, "cache").verdicts["has_error"].sum()

    Path("cut.txt").write_text("0")
    assert [flags(make("FALSE")), flags(make("FALSE")), len(asked)] == [5, 5, 8]
    assert flags(make("absent")) == 0
    limits["cut"] = 1
    assert flags(make("absent")) == 8
    Path("cut.txt").write_text("1")
    assert flags(make("absent")) == 0
    assert [flags(lambda _: True), flags(lambda _: False)] == [8, 0]


@pytest.mark.parametrize(("name", "asked_again"), [("plain", 2), ("reading", 8)])
def test_a_format_1_cache_holds_only_where_its_key_covered_all(folder, name, asked_again):
    """Each kind of framing is called once, to see what the function reads."""
    shutil.copytree(ROOT / "tests" / "stored" / "format-1-functions", folder, dirs_exist_ok=True)
    write_study(".", traces="traces.jsonl", monitors={name: {"function": f"judges.py:{name}"}})
    Path("word.txt").write_text("Start")
    for _ in range(2):
        assert ask()["has_error"].sum() == (5 if name == "plain" else 8) and calls() == asked_again
    assert (
        json.loads(Path(f"cache/monitors/{name}.jsonl").read_text().splitlines()[0])["format"] == 1
    )
