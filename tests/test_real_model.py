"""A real model behind a real server. Opt in as docs/development.md describes."""

import os
import socket
import subprocess
import time

import pandas as pd
import pytest
from helpers import answerswap, write_study

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.real_model


@pytest.fixture
def base_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    with subprocess.Popen(
        [os.environ.get("TRANSFORMERS", "transformers"), "serve", MODEL, *options]
    ) as server:
        try:
            deadline = time.monotonic() + 300
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert time.monotonic() < deadline and server.poll() is None
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_small_model_is_audited_and_nothing_unreadable_is_scored(tmp_path, base_url):
    answerswap("init", tmp_path)
    monitor = {"model": MODEL, "base_url": base_url, "max_tokens": 80, "concurrency": 1}
    write_study(tmp_path, traces="traces.jsonl", pilot=2, monitors={"small": monitor})
    print(answerswap("run", tmp_path)[-900:])
    verdicts = pd.read_csv(tmp_path / "results/verdicts.csv")
    print(verdicts.value_counts(["status", "has_error"], dropna=False))
    assert verdicts["model"].str.contains("SmolLM2").all()
    assert verdicts["has_error"].notna().equals(verdicts["status"] == "ok")
    assert (tmp_path / "results/report.html").exists()
