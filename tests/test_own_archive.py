"""A user's archive holds text only when its config says so, never a secret, and can be verified."""

import hashlib
import json
import os
import shutil
import zipfile

import pytest
from helpers import BIN, ROOT, answerswap, endpoint, run, write_study
from loopback import Server, made_up_traces

from answerswap.study import pins
from answerswap.study.config import Config
from answerswap.study.contents import project_files
from answerswap.study.secrets import keep_keys_back

TEXT = (b"What is quantity 1?", b"Start 1 b.", b"So it is 90001", b"It is $x^2$")
KEY = "sk-" + "archive-0123456789"
CONDITIONS = ["CERT", "CMATCH"]


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        return b"".join(map(opened.read, opened.namelist()))


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A study inside a clone, with secrets wherever one can be put."""
    clone = tmp_path_factory.mktemp("somebody")
    for name, file in project_files().items():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, clone / name)
    with Server() as server:
        monitor = endpoint(server, extra_body={"api_key": KEY, "note": "private prompt"})
        monitor["base_url"] = server.url.replace("/v1", f"/{KEY}/v1")
        write_study(clone, made_up_traces(4))
        (clone / "traces.jsonl").rename(clone / "data/mine.jsonl")
        write_study(
            clone,
            traces=str(clone / "data/mine.jsonl"),
            conditions=CONDITIONS,
            monitors={"judge": monitor},
        )
        with (clone / "config.yaml").open("a") as config:
            config.write("# private comment\n")
        env = os.environ | {"PYTHONPATH": str(clone / "src")}
        answerswap("run", clone, "all", "results/archive.zip", env=env)
    assert server.bodies[0]["api_key"] == KEY
    return clone


def unpacked(study, folder):
    zipfile.ZipFile(study / "results/archive.zip").extractall(folder)
    return folder / "answerswap-archive"


def test_by_default_no_text_secret_or_path_is_passed_on(private):
    packed = contents(private / "results/archive.zip")
    secrets = (KEY.encode(), b"private prompt", b"private comment", str(private).encode())
    assert not [text for text in (*TEXT, *secrets) if text in packed]
    assert not [text for text in secrets if text in (private / "results/report.html").read_bytes()]
    leaks = [f.name for f in private.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]
    assert leaks == ["config.yaml"]


def test_verify_notices_unlisted_files_and_trusts_no_planted_output(private, tmp_path):
    archive = unpacked(private, tmp_path)
    assert "numbers equal the frozen ones" in answerswap("verify", archive)
    table, sums = archive / "frozen/results/tables/headlines.csv", archive / "SHA256SUMS"
    table.write_text(table.read_text().replace("undecided", "steady"))
    others = [line for line in sums.read_text().splitlines(True) if "headlines.csv" not in line]
    sums.write_text("".join(others))
    assert "headlines.csv: not listed" in answerswap("verify", archive, fails=True)
    forged = f"{hashlib.sha256(table.read_bytes()).hexdigest()}  {table.relative_to(archive)}\n"
    sums.write_text("".join([*others, forged]))
    shutil.copytree(archive / "frozen/results", archive / "results")
    assert "headline is steady, but rebuilds as undecided" in answerswap(
        "verify", archive, fails=True
    )


def test_shared_text_rebuilds_from_the_cache_with_no_key_and_no_server(tmp_path):
    write_study(tmp_path, made_up_traces(4))
    with Server() as server:
        monitors = {"judge": endpoint(server, api_key_env="MY_KEY"), "own": {"function": "a.py:f"}}
        study = write_study(
            tmp_path / "study",
            traces=str(tmp_path / "traces.jsonl"),
            conditions=CONDITIONS,
            monitors=monitors,
            share_text=True,
        )
        (study / "a.py").write_text("from b import f")
        (study / "b.py").write_text("f = lambda case: True")
        answerswap("run", study, "results/archive.zip", env=os.environ | {"MY_KEY": KEY})
    (tmp_path / "traces.jsonl").unlink()
    packed = contents(study / "results/archive.zip")
    assert all(text in packed for text in TEXT)
    assert KEY.encode() not in packed and str(tmp_path).encode() not in packed
    archive = unpacked(study, tmp_path)
    assert "monitors" in (archive / "config.yaml").read_text()
    assert "numbers equal the frozen ones" in answerswap("verify", archive)


def test_an_archive_pins_the_versions_that_are_installed(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    lock = tmp_path / "envs/requirements.txt"
    [pandas] = [line for line in lock.read_text().splitlines() if line.startswith("pandas==")]
    lock.write_text(lock.read_text().replace(pandas, "pandas==1.0"))
    monkeypatch.setattr(pins, "ROOT", tmp_path)
    files = pins.pinned_environment().values()
    assert len(files) == 2 and all(
        pandas.encode() in text and b"pandas==1.0" not in text for text in files
    )


def test_keys_are_kept_from_a_cluster(monkeypatch):
    variables = {"MINE": KEY, "OTHER_API_KEY": KEY, "https_proxy": f"http://u:{KEY}@h", "LANG": "C"}
    monkeypatch.setattr(os, "environ", variables)
    keep_keys_back(
        Config(monitors={"a": {"model": "m", "base_url": "http://h", "api_key_env": "MINE"}})
    )
    assert KEY not in json.dumps(variables) and variables["LANG"] == "C"


def test_a_missing_slurm_extra_is_named(tmp_path):
    write_study(tmp_path, made_up_traces(1))
    output = run(BIN / "answerswap", "run", tmp_path, "--profile=slurm", fails=True)
    assert output.count("\n") == 1 and "extra `slurm`" in output
