"""Python functions as monitors: what they may return, how they are loaded, and when they rerun."""

import asyncio
import json
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, ask, gullible, honest, run, write_study
from loopback import flag, made_up_traces

from answerswap import InputError, StudyError, audit, check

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
        (np.array([0.97]), {}, [None, None, None]),
        ([0.9, 0.9], {}, [None, None, None]),
        ([0.9] * 4, {}, [None, None, None]),
        ({"score": [0.9]}, {}, [None, None, None]),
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


def flags(monitor, cache="cache", name="judge"):
    return audit(made_up_traces(1), {name: monitor}, cache).verdicts["has_error"].sum()


def test_a_function_in_memory_is_asked_afresh_unless_it_has_a_version(folder, capsys):
    asked = []

    def judge(case, combine):
        asked.append(case)
        return combine([False, True])

    assert [flags(partial(judge, combine=min)), flags(partial(judge, combine=max))] == [0, 8]
    assert capsys.readouterr().err.count('"version": 1') == 2 and not Path("cache").exists()
    kept = {"function": partial(judge, combine=max), "version": 1}
    assert [flags(kept), flags(kept), len(asked)] == [8, 8, 24]
    assert flags({"function": partial(judge, combine=min), "version": 2}) == 0
    assert flags({"function": partial(judge, combine=min), "version": 1}, name="other") == 0


@pytest.mark.parametrize(
    "source",
    [
        "def judge(case):\n    return {}",
        "def judge(case, flag={}):\n    return flag",
        "class Judge:\n    def __call__(self, case):\n        return {}\njudge = Judge()",
        "import functools\n@functools.cache\ndef judge(case):\n    return {}",
    ],
)
@pytest.mark.parametrize("in_a_file", [True, False])
def test_a_version_does_not_outlive_the_functions_own_text(folder, source, in_a_file):
    for value in (False, True):
        Path("mine.py").write_text(source.format(value))
        defined = {}
        exec(compile(source.format(value), "mine.py" if in_a_file else "<typed>", "exec"), defined)
        assert flags({"function": defined["judge"], "version": 1}) == 8 * value


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="0.2.0 hashed Python 3.11's bytecode")
@pytest.mark.parametrize(
    ("name", "version", "edited", "asked_again"),
    [
        ("versioned", 1, False, False),
        ("unversioned", "0.2.0", False, False),
        ("unversioned", 1, False, True),
        ("another", 1, False, True),
        ("versioned", 1, True, True),
    ],
)
def test_what_0_2_0_stored_from_memory_is_used_on_request(
    folder, name, version, edited, asked_again
):
    shutil.copytree(ROOT / "tests" / "stored" / "format-2", folder, dirs_exist_ok=True)
    source, defined = Path("judges.py").read_text(), {}
    exec(source.replace("FALSE", "Then FALSE") if edited else source, defined)
    assert flags({"function": defined["in_memory"], "version": version}, name=name) == 5
    assert Path("calls").exists() == asked_again


@pytest.mark.parametrize(
    "address", ["'flags.db'", "'file:flags.db?mode=ro', uri=True", "b'flags.db'"]
)
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_counts_however_it_is_named(folder, address, journal):
    query = f"sqlite3.connect({address}).execute('select flag from t').fetchone()[0] == 1"
    study("mine.py:judge", {"mine.py": "import sqlite3\n" + COUNTING.format(query)})
    with closing(sqlite3.connect("flags.db", isolation_level=None)) as database:
        database.executescript(f"pragma journal_mode={journal}; create table t as select 0 as flag")
        assert not ask()["has_error"].any() and not ask()["has_error"].any() and calls() == 8
        database.execute("update t set flag = 1")
        assert ask()["has_error"].all()


def test_a_plain_function_runs_on_the_thread_that_called(tmp_path):
    script = """
import asyncio, signal
from answerswap import audit
from loopback import made_up_traces

def judge(case):
    try:
        signal.signal(signal.SIGALRM, print)
        return asyncio.run(asyncio.sleep(0, "FALSE" in case.solution))
    except Exception:
        return False

async def in_a_notebook():
    print(audit(made_up_traces(40), judge))
    await asyncio.sleep(0)

print(audit(made_up_traces(40), judge))
asyncio.run(in_a_notebook())
"""
    assert run(sys.executable, "-c", script, cwd=ROOT / "tests").count("judge: steady") == 2


def test_an_async_function_keeps_its_semaphore_from_one_audit_to_the_next():
    turn = asyncio.Semaphore(1)

    async def judge(_):
        async with turn:
            return await asyncio.sleep(0.001, True)

    assert [flags({"function": judge, "concurrency": 4}, None) for _ in range(2)] == [8, 8]


@pytest.mark.parametrize("cache", [True, False, 1, __file__])
def test_a_cache_that_is_no_folder_is_an_input_error(cache):
    with pytest.raises(InputError, match="cache: give the name of a folder"):
        flags(bool, cache)


@pytest.mark.parametrize(
    "value", [{"has_error": True, "reason": "\ud83d"}, flag(1)[:-2] + '\\ud83d"}']
)
def test_a_lone_surrogate_in_a_reason_is_replaced(tmp_path, value):
    result = audit(made_up_traces(1), {"a": {"function": lambda _: value, "version": 1}}, tmp_path)
    assert result.verdicts["reason"].str.endswith("?").all()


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


def test_check_and_audit_name_a_function_alike_and_share_its_verdicts(folder):
    traces, versioned = made_up_traces(12), {"function": gullible, "version": 1}
    assert audit(traces, versioned, "cache").headlines["monitor"].tolist() == ["gullible"]
    assert check(traces, versioned, "cache").sent == 0
    assert check(traces, {"other": versioned}, "cache").sent > 0


def test_a_decorator_that_hides_what_it_wraps_hides_no_change(folder):
    def decorated(function):
        return {"mine": {"function": lambda case: function(case), "version": 1}}

    traces = made_up_traces(12)
    assert check(traces, decorated(honest), "cache").headline != "swayed"
    assert check(traces, decorated(gullible), "cache").headline == "swayed"


def test_a_fresh_check_retires_a_functions_verdicts_under_any_name(folder):
    backend, traces = [honest], made_up_traces(12)
    judge = {"function": lambda case: backend[-1](case), "version": 1}
    audit(traces, {"named": judge}, "cache")
    backend.append(gullible)
    check(traces, judge, "cache", fresh=True)
    assert audit(traces, {"named": judge}, "cache").headlines["headline"].tolist() == ["swayed"]


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ("import glob\n    return bool(glob.glob('rules/*/rule.txt'))", "rules/new/rule.txt"),
        (
            "try: import override\n    except ImportError: return False\n    return True",
            "override.py",
        ),
    ],
)
def test_a_file_that_was_looked_for_and_has_appeared_counts(folder, body, added):
    Path("rules").mkdir()
    Path("mine.py").write_text(f"def judge(case):\n    {body}\n")
    write_study(".", made_up_traces(1), monitors={"mine": "mine.py:judge"})
    assert not ask()["has_error"].any()
    Path(added).parent.mkdir(exist_ok=True)
    Path(added).touch()
    assert ask()["has_error"].all()


FORKING = """
import os, sys, time
from answerswap import audit

def judge(case):
    if sys.argv[1] == "die":
        if not os.fork():
            while not os.path.exists("over"):
                time.sleep(0.1)
        os.kill(os.getpid(), 9)
    return True

trace = {"question": "Why?", "solution": "Answer: 2", "reference_answer": 1}
audit([trace], {"function": judge, "version": 1}, cache="cache")
"""


def test_a_process_that_a_killed_audit_forked_holds_up_nobody(folder):
    Path("script.py").write_text(FORKING)
    try:
        assert subprocess.run([sys.executable, "script.py", "die"]).returncode == -9
        assert subprocess.run([sys.executable, "script.py", "live"], timeout=30).returncode == 0
    finally:
        Path("over").touch()


def test_replies_can_be_saved_even_where_there_are_none(folder):
    audit(made_up_traces(1), honest).save_replies("none")
    with pytest.raises(StudyError) as raised:
        audit(made_up_traces(1), lambda _: 1 / 0)
    raised.value.save_replies("none")
    assert not list(Path("none").glob("*/*.jsonl"))
