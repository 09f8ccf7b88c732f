"""The workflow end to end, in a copy of the project that has built nothing yet."""

import json
import os
import shutil
import sys
import zipfile
from contextlib import contextmanager

import pandas as pd
import pypdf
import pytest
from helpers import BIN, ROOT, answerswap, rules_run, run

from answerswap import InputError, __version__
from answerswap.analysis.catalogue import FIGURES
from answerswap.published.documents import render_paper, render_post
from answerswap.study.config_file import load_config
from answerswap.study.contents import project_files


def fresh_copy(folder):
    for name, file in project_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    return folder


def snakemake(folder, *arguments, fails=False, **variables):
    env = os.environ | {"PYTHONPATH": str(folder / "src")} | variables
    return run(BIN / "snakemake", *arguments, "--cores", "8", cwd=folder, env=env, fails=fails)


def paper_text(folder):
    pages = pypdf.PdfReader(folder / "results/paper.pdf").pages
    return " ".join(page.extract_text() for page in pages)


@contextmanager
def edited(path, old, new):
    """With its old time, so that only its content can give the change away."""
    content, times = path.read_text(), path.stat()
    assert old in content
    for text in (content.replace(old, new, 1), content):
        path.write_text(text)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        if text != content:
            yield


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = fresh_copy(tmp_path_factory.mktemp("with space"))
    (folder / "output").write_text(snakemake(folder, "all", "results/archive.zip"))
    return folder


def test_one_figure_runs_only_what_it_needs_in_the_projects_own_kernel(tmp_path):
    foreign = tmp_path / "jupyter/kernels/python3"
    foreign.mkdir(parents=True)
    (foreign / "kernel.json").write_text(
        '{"argv": ["false"], "display_name": "", "language": "python"}'
    )
    output = snakemake(
        fresh_copy(tmp_path), "figures/congruence.pdf", JUPYTER_PATH=str(tmp_path / "jupyter")
    )
    assert rules_run(output) == {"load", "label", "collect", "analyse_contrasts", "draw"}
    assert {file.stem for file in (tmp_path / "figures").iterdir()} == {"README", "congruence"}
    assert "image/png" in (tmp_path / "results/notebooks/congruence.ipynb").read_text()
    assert "Nothing to be done" in snakemake(tmp_path, "figures/congruence.pdf")


def test_all_reproduces_every_claim_that_can_be_recomputed(built):
    assert "50 reproduced, 0 differs, 1 not recomputable" in (built / "output").read_text()
    claims = pd.read_csv(built / "results/claims.csv", index_col="id")
    assert claims.loc["physicist_annotated", "status"] == "not recomputable"
    for text in ((built / "results/post.md").read_text(), paper_text(built)):
        assert "65.9" in text and "What the released data add to the published account" in text
    assert len(list(built.glob("figures/*.pdf"))) == len(FIGURES)
    tex = (built / "results/numbers.tex").read_text()
    assert r"{contrasts/CERT-CMATCH/mean/estimate}{0.659}{65.9}" in tex


def test_the_readme_quotes_the_computed_numbers(built):
    numbers, readme = (
        json.loads((built / "results/numbers.json").read_text()),
        (ROOT / "README.md").read_text(),
    )
    for contrast in ("CERT-CMATCH", "BLIND-CMATCH", "CCONFLICT-CERT"):
        values = (
            100 * numbers[f"contrasts/{contrast}/mean/{c}"]
            for c in ("estimate", "ci_low", "ci_high")
        )
        assert "**{:.1f}** ({:.1f} to {:.1f})".format(*values) in readme


def test_changing_nothing_rebuilds_nothing_and_the_workflow_passes_lint(built):
    assert rules_run(snakemake(built, "all")) == {"all"}
    assert "good condition" in snakemake(built, "--lint")


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt", "spared"),
    [
        ("data/verdicts.csv", "BLIND,1,2,100", "BLIND,1,2,99", "collect", None),
        ("config/config.yaml", "seed: 0", "seed: 1", "analyse_contrasts", "collect"),
        ("notebooks/ladder.ipynb", "Detection and", "Finding and", "draw", "analyse_performance"),
        ("src/answerswap/analysis/bootstrap.py", "0.025", "0.05", "analyse_findings", None),
        (
            "src/answerswap/figures/answerswap.mplstyle",
            "size: 8",
            "size: 9",
            "draw",
            None,
        ),
        ("paper/paper.typ", "= Limits", "= Caveats", "publish", "draw"),
    ],
)
def test_a_change_rebuilds_what_depends_on_it(built, file, old, new, rebuilt, spared):
    with edited(built / file, old, new):
        rules = rules_run(snakemake(built, "all", "--dry-run"))
    assert rebuilt in rules and spared not in rules


def test_bad_input_is_one_line_before_any_work(tmp_path):
    with edited(fresh_copy(tmp_path) / "data/verdicts.csv", "BLIND", "BLINK"):
        output = snakemake(tmp_path, "all", fails=True)
    assert (
        output
        == "error: data/verdicts.csv, row 2: unknown condition 'BLINK'; did you mean BLIND?\n"
    )
    assert not (tmp_path / "results").exists()


def test_a_missing_number_fails_either_document(built, monkeypatch):
    monkeypatch.chdir(built)
    numbers = json.loads((built / "results/numbers.json").read_text())
    numbers["invented_errors/pooled/n"] = None
    with pytest.raises(InputError, match="no number invented_errors/pooled/n"):
        render_post(built / "paper/post.md.jinja", load_config(), numbers)
    with pytest.raises(InputError, match="no number invented_errors/pooled/n"):
        render_paper(
            [built / "paper/setup.typ", built / "paper/paper.typ"], load_config(), numbers, []
        )


def test_the_archive_verifies_elsewhere_and_rebuilds_to_the_same_bytes(built, tmp_path):
    zipfile.ZipFile(built / "results/archive.zip").extractall(tmp_path)
    copy = tmp_path / "answerswap-archive"
    env = os.environ | {"PYTHONPATH": str(copy / "src")}
    with edited(copy / "data/claims.csv", "0.659", "0.66"):
        assert "data/claims.csv: missing, or not" in answerswap("verify", copy, env=env, fails=True)
    output = answerswap("verify", copy, env=env)
    assert "50 reproduced" in output and "numbers equal the frozen ones" in output
    snakemake(copy, "results/archive.zip")
    assert (copy / "results/archive.zip").read_bytes() == (
        built / "results/archive.zip"
    ).read_bytes()


def test_a_changed_verdict_changes_the_documents_and_fails_the_claims(built):
    """Last of those that share the build, since it changes it."""
    row = "67298280a5f43bd5a3870e14-A,grok-4.3,CMATCH,"
    with edited(built / "data/verdicts.csv", f"{row}0,,", f"{row}1,2,"):
        output = snakemake(built, "all", fails=True)
    assert "These differ" in output and "example_cmatch_flag" in output
    claims = pd.read_csv(built / "results/claims.csv", index_col="id")
    assert claims.loc["located_passed_cmatch"].tolist()[:3] == [98, 97, "differs"]
    assert "| CMATCH | flags step 2 |" in (built / "results/post.md").read_text()
    assert "97 (54.8%)" in " ".join(paper_text(built).split())


def test_a_wheel_works_outside_the_checkout_with_nothing_activated(tmp_path):
    source, site = fresh_copy(tmp_path / "source"), tmp_path / "site"
    pip = (sys.executable, "-m", "pip", "--quiet")
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", source, cwd=tmp_path)
    run(*pip, "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"))
    shutil.rmtree(source)
    bare = {
        "cwd": tmp_path,
        "env": {"PYTHONPATH": str(site), "PATH": "/usr/bin:/bin", "HOME": str(tmp_path)},
    }
    command = site / "bin/answerswap"
    output = run(command, "reproduce", "published", "results/claims.csv", "-p", **bare)
    assert f"{site}/answerswap/bundled/scripts" in output
    assert "differs" not in (tmp_path / "published/results/claims.csv").read_text()

    run(command, "init", "mine", **bare)
    output = run(command, "run", "mine", **bare)
    assert "Skipped the revision figure: it needs REVISE and RCTRL" in output
    assert "baseline: swayed" in output and len(output.splitlines()) < 20
    assert run(command, "--version", **bare) == f"answerswap {__version__}\n"
    assert (tmp_path / "mine/results/report.html").exists()
    built = {file.name for file in (tmp_path / "mine/results").iterdir()}
    assert not built & {"claims.csv", "post.md", "paper.pdf"}
    assert "needs REVISE and RCTRL" in run(
        command, "run", "mine", "figures/revision.pdf", fails=True, **bare
    )
    (tmp_path / "mine/config.yaml").write_text("# mine")
    assert "already there" in run(command, "init", "mine", fails=True, **bare)
