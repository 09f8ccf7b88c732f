"""Real processes, stopped as users and machines stop them."""

import os
import signal
import subprocess
import time

import pandas as pd
import psutil
import pytest
from helpers import BIN, ROOT, answerswap, endpoint, run, write_study
from loopback import made_up_traces

TARGET = "results/verdicts.csv"
CONCURRENCY = 4


def started(folder, server):
    """A run that is part of the way through its 160 calls."""
    server.delay = 0.25
    monitors = {"judge": endpoint(server, concurrency=CONCURRENCY)}
    write_study(folder, made_up_traces(20), monitors=monitors)
    with (folder / "output").open("w") as output:
        command = [BIN / "answerswap", "run", folder, TARGET]
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    deadline = time.monotonic() + 120
    while len(server.bodies) < 10:
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize(
    ("kill", "number", "paid_again"),
    [
        (os.killpg, signal.SIGINT, 0),
        (os.killpg, signal.SIGKILL, CONCURRENCY),
        (os.kill, signal.SIGKILL, 0),
        (os.kill, signal.SIGTERM, 0),
    ],
    ids=["ctrl-c", "kill-all", "kill-launcher", "terminate"],
)
def test_the_same_command_resumes(tmp_path, server, kill, number, paid_again):
    process = started(tmp_path, server)
    kill(process.pid, number)
    assert process.wait(60) != 0
    time.sleep(1.5)
    sent = len(server.bodies)
    time.sleep(1)
    assert len(server.bodies) == sent < 160
    assert "Traceback" not in (tmp_path / "output").read_text()
    server.delay = 0
    answerswap("run", tmp_path, TARGET)
    assert 160 <= len(server.bodies) <= 160 + paid_again
    assert pd.read_csv(tmp_path / TARGET)["status"].tolist() == ["ok"] * 160


def test_a_second_run_is_refused_and_a_forced_one_sends_nothing(tmp_path, server):
    process = started(tmp_path, server)
    assert "another run is working" in answerswap("run", tmp_path, fails=True)
    direct = (BIN / "snakemake", "--cores", "1", "-s", ROOT / "Snakefile")
    assert "another run is working" in run(*direct, cwd=tmp_path, fails=True)
    server.delay = 0
    assert process.wait(60) == 0
    assert "rule monitor" in answerswap("run", tmp_path, TARGET, "--forceall", "--verbose")
    assert len(server.bodies) == 160


def test_monitors_run_side_by_side_on_one_core_and_one_failure_spares_the_rest(tmp_path, server):
    server.delay = 0.5
    monitors = {name: endpoint(server, model=name, concurrency=1) for name in "ab"}
    monitors["keyless"] = endpoint(server, api_key_env="UNSET_KEY")
    write_study(tmp_path, made_up_traces(1), monitors=monitors)
    output = answerswap("run", tmp_path, TARGET, "--cores", "1", fails=True)
    assert output.strip().endswith("keyless: the variable UNSET_KEY (api_key_env) is not set")
    assert output.count("UNSET_KEY") == 1 and server.most_active == 2 and len(server.bodies) == 16


def test_a_config_that_is_edited_during_a_run_does_not_reach_its_jobs(tmp_path, server):
    process = started(tmp_path, server)
    write_study(
        tmp_path, traces="traces.jsonl", monitors={"b": endpoint(server)}, conditions=["CERT"]
    )
    server.delay = 0
    assert process.wait(60) == 0 and "edited during the run" in (tmp_path / "output").read_text()
    assert pd.read_csv(tmp_path / TARGET)["monitor"].tolist() == ["judge"] * 160


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_ends_a_function_that_hangs(tmp_path, presses):
    hanging = "import os\nasync def judge(case):\n    open('pid', 'w').write(str(os.getpid()))\n"
    (tmp_path / "mine.py").write_text(hanging + "    while True: pass\n")
    write_study(tmp_path, made_up_traces(1), monitors={"judge": {"function": "mine.py:judge"}})
    command, pid = [BIN / "answerswap", "run", tmp_path, TARGET], tmp_path / "pid"
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while not (pid.exists() and pid.read_text()):
        assert process.poll() is None
        time.sleep(0.05)
    function = psutil.Process(int(pid.read_text()))
    for _ in range(presses):
        os.killpg(process.pid, signal.SIGINT)
        time.sleep(0.3)
    output = process.communicate(timeout=25)[1]
    assert "interrupted" in output and "Traceback" not in output
    function.wait(10)


def test_a_full_disk_is_one_line(tmp_path, server):
    write_study(tmp_path, made_up_traces(1), monitors={"judge": endpoint(server)})
    server.answer = lambda _: "x" * 30_000
    limited = ("sh", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "sh", BIN / "answerswap")
    assert "make room" in run(*limited, "check", tmp_path, fails=True).splitlines()[-1]
