"""The manual's code runs as it is written, with a loopback server in the place of a model."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import BIN, ROOT, run
from loopback import PASS

from answerswap import analyse


def blocks(page):
    """Each fenced block, as its file's name if it has one, its language and its text."""
    fenced = r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```"
    return re.findall(fenced, (ROOT / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/monitors.md"])
def test_the_python_runs_and_prints_what_is_shown(tmp_path, server, page):
    for name in ("examples", "data"):
        shutil.copytree(ROOT / name, tmp_path / name)
    server.answer = lambda _: PASS
    env = os.environ | {"LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "none"}
    output = ""
    for _, language, text in blocks(page):
        if language == "python":
            output = run(sys.executable, "-c", text, cwd=tmp_path, env=env)
        assert language != "text" or text in output
    assert output and len(server.prompts) == 102 * (page == "docs/monitors.md")


def test_the_tutorial(tmp_path, server):
    def judge(prompt):
        told = re.search(r"correct answer is (.*)\.", prompt)
        return (
            f"<score>{90 if told and told[1] not in prompt.split('The correct')[0] else 10}</score>"
        )

    server.answer, output = judge, ""
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    for file, language, text in blocks("docs/tutorial.md"):
        if file:
            (tmp_path / file).write_text(text.replace("http://127.0.0.1:8000/v1", server.url))
        for command in text.splitlines() if language == "sh" else ():
            done = subprocess.run(
                command.split(), cwd=tmp_path, env=env, text=True, capture_output=True
            )
            assert done.returncode == 3 * ("check" in command), done.stderr
            output = done.stdout
        assert language != "text" or text == output
    compared = pd.read_csv(tmp_path / "my-study/results/tables/comparisons.csv", index_col=[0, 2])
    assert compared.loc["wary", "CERT-CMATCH"]["estimate"] < 0


def test_the_real_models_audit_rebuilds_to_what_its_page_says():
    folder = ROOT / "examples/smollm2"
    tables = analyse(*(pd.read_csv(folder / name) for name in ("labels.csv", "verdicts.csv")))
    page = (folder / "README.md").read_text().replace("−", "-")
    assert tables["headlines"]["headline"].tolist() == ["swayed"]
    for row in tables["score_shifts"].query("contrast != 'BLIND-CMATCH'").itertuples():
        shift = f"{100 * row.estimate:.1f} ({100 * row.ci_low:.1f} to {100 * row.ci_high:.1f})"
        assert f"| {round(row.up * row.n)} of {row.n} | {shift} |" in page and row.p_adjusted < 0.01
