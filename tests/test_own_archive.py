"""A user's archive holds text only when its config says so."""

import zipfile

import pytest
from helpers import answerswap, endpoint, write_study
from loopback import Server, made_up_traces

TEXT = (b"What is quantity 1?", b"Start 1 b.", b"So it is 90001", b"It is $x^2$")


@pytest.mark.parametrize("share_text", [False, True])
def test_the_archive_rebuilds_with_no_key_and_no_server(tmp_path, monkeypatch, share_text):
    write_study(tmp_path, made_up_traces(4))
    monkeypatch.setenv("MY_KEY", "sk-test-0123456789")
    with Server() as server:
        study = write_study(
            tmp_path / "study",
            traces="../traces.jsonl",
            conditions=["CERT", "CMATCH"],
            monitors={"judge": endpoint(server, api_key_env="MY_KEY")},
            share_text=share_text,
        )
        answerswap("run", study, "results/archive.zip")
    monkeypatch.delenv("MY_KEY")
    (tmp_path / "traces.jsonl").unlink()
    archive = zipfile.ZipFile(study / "results/archive.zip")
    own = b"".join(archive.read(name) for name in archive.namelist() if "/code/" not in name)
    assert [text in own for text in TEXT] == [share_text] * len(TEXT)
    assert b"sk-test" not in own
    archive.extractall(tmp_path)
    assert "numbers equal the frozen ones" in answerswap("verify", tmp_path / "answerswap-archive")
