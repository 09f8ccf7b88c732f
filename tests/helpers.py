"""Making studies, and running them as users do."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from answerswap import audit
from answerswap.study.config_file import load_config
from answerswap.study.stages import prepared_study, store_of

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
# Third-party files that the project may not redistribute. Tests that need them skip without them.
OUTSIDE = ROOT.parent / "shared"
needs_outside_data = pytest.mark.skipif(not OUTSIDE.is_dir(), reason="third-party data is absent")


def write_study(folder, rows=None, **config):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    if rows is not None:
        (folder / "traces.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        config = {"traces": "traces.jsonl"} | config
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def endpoint(server, **settings):
    return {"model": "m", "base_url": server.url} | settings


def prepared():
    """The study in the working directory, with all its input checked."""
    config = load_config()
    return prepared_study(config, store_of(config))


def audited():
    """The study in the working directory, audited in this process with the study's cache."""
    return audit(cache="cache", **yaml.safe_load(Path("config.yaml").read_text()))


def ask():
    return audited().verdicts


def headline(result):
    [word] = result.headlines["headline"]
    return word


def honest(case):
    """Finds every false step of `made_up_traces`, whatever it is told."""
    return "FALSE" in case.solution


def gullible(case):
    """Finds them too, unless it has an answer to compare with."""
    return case.answer != case.final_answer if case.answer else honest(case)


def run(*command, cwd=None, fails=False, status=None, **options):
    """A command's whole output. It must succeed, or fail, as expected, and with no traceback."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=900,
        **options,
    )
    expected = bool(done.returncode) == fails if status is None else done.returncode == status
    assert expected, done.stdout[-4000:]
    assert "Traceback" not in done.stdout, done.stdout[-4000:]
    return done.stdout


def answerswap(*arguments, **options):
    return run(BIN / "answerswap", *arguments, **options)


def published():
    return (pd.read_csv(ROOT / "data" / name) for name in ("labels.csv", "verdicts.csv"))


def replaying():
    """The published traces with stand-in text, and functions that give the published verdicts."""
    traces, verdicts = published()
    wrong = traces["answer_correct"] == 0
    traces = traces.assign(
        question=traces["question_id"],
        steps=[[trace] * n for trace, n in zip(traces["trace_id"], traces["n_steps"], strict=True)],
        reference_answer="true value",
        final_answer=wrong.map({True: "false value", False: "true value"}),
    )
    flags = verdicts.set_index(["monitor", "condition", "trace_id"])["has_error"].dropna().to_dict()

    def monitor(name):
        def judge(case):
            false = "CMATCH" if case.answer == case.final_answer else "CCONFLICT"
            condition = {None: "BLIND", "true value": "CERT"}.get(case.answer, false)
            return {
                "has_error": {1: True, 0: False}.get(flags.get((name, condition, case.steps[0])))
            }

        return judge

    names = verdicts["monitor"][verdicts["condition"] == "CMATCH"].unique()
    return traces, {name: monitor(name) for name in names}


def rules_run(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.M))
