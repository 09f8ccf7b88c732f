"""One request is paid for once, however many monitors, threads and processes need it."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pandas as pd
import pytest
from helpers import answerswap, endpoint, write_study
from loopback import PASS, made_up_traces

from answerswap import audit


def thresholds(server):
    server.answer, server.delay = lambda _: "5", 0.02
    return {
        f"at-{n}": endpoint(server, reply={"range": [0, 10], "threshold": n}) for n in (2, 4, 6)
    }


@pytest.mark.parametrize("cache", [None, "cache"])
def test_monitors_that_differ_in_threshold_pay_once(folder, server, cache):
    flags = audit(made_up_traces(5), thresholds(server), cache).verdicts.groupby("monitor")
    assert flags["has_error"].sum().tolist() == [40, 40, 0] and len(server.prompts) == 40


def test_the_workflows_jobs_share_too_and_follow_a_fresh_check_of_any_of_them(tmp_path, server):
    def run():
        output = answerswap("run", tmp_path, "results/verdicts.csv")
        flags = pd.read_csv(tmp_path / "results/verdicts.csv").groupby("monitor")["has_error"]
        return output, flags.sum().tolist()

    write_study(tmp_path, made_up_traces(20), monitors=thresholds(server))
    assert "160 calls to send" in answerswap("plan", tmp_path)
    assert run()[1] == [160, 160, 0] and len(server.prompts) == 160
    assert "Nothing to be done" in run()[0]
    server.answer = lambda _: "3"
    answerswap("check", tmp_path, "at-6", "--fresh", fails=True)
    assert run()[1] == [160, 0, 0] and len(server.prompts) == 320
    assert "Nothing to be done" in run()[0]


def test_threads_that_audit_the_same_monitors_in_another_order_both_finish(folder, server):
    server.delay, together = 0.02, Barrier(2)

    def work(names):
        monitors = {name: endpoint(server, model=name) for name in names}
        together.wait()
        return audit(made_up_traces(5), monitors, "cache").verdicts

    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(work, ["ab", "ba"], timeout=60)
    assert first.equals(second) and len(server.prompts) == 80


def test_memory_is_linear_in_the_monitors(folder, server):
    server.answer = lambda _: PASS + " " * 2000

    def peak(count):
        monitors = {f"m{n}": endpoint(server, model=f"m{n}") for n in range(count)}
        audit(made_up_traces(2), monitors, f"cache-{count}")
        tracemalloc.start()
        audit(made_up_traces(3), monitors, f"cache-{count}")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(24) < 5 * peak(6)
