"""A budget is a limit, whatever the server does."""

import itertools

import pandas as pd
import pytest
from helpers import answerswap, endpoint, write_study
from loopback import PASS, Server, completion, made_up_traces

from answerswap import StudyError, audit

PRICE = {"input": 0, "output": 100}  # A reply at the cap of 1,000 tokens costs 0.1.


class Billing(Server):
    """Short replies land first. `shape` says what becomes of a reply on its way out."""

    def __init__(self, shape=lambda body: body):
        self.billed, sizes = 0, itertools.cycle([10, 1000, 1000])

        def answer(_):
            tokens = next(sizes)
            self.billed += tokens * PRICE["output"] / 1e6
            return shape(
                completion(PASS) | {"usage": {"prompt_tokens": 9, "completion_tokens": tokens}}
            )

        super().__init__(answer, lambda body: 0.001 if ": 10}" in str(body) else 0.03)


def broken_off(body):
    return body | {"choices": [{"finish_reason": "error"}]} if ": 10}" not in str(body) else body


@pytest.mark.parametrize(
    ("shape", "settings", "conditions"),
    [
        (lambda body: body, {}, ()),
        (lambda body: body, {"concurrency": 64}, ()),
        (lambda body: body, {}, ("STEP",)),
        (lambda body: body, {"max_tokens": None}, ()),
        (lambda body: body | {"usage": None}, {}, ()),
        (broken_off, {}, ()),
        (lambda body: broken_off(body) | {"usage": None}, {}, ()),
    ],
)
def test_no_run_and_no_rerun_spends_more(folder, shape, settings, conditions):
    with Billing(shape) as server:
        monitor = endpoint(server, **{"price": PRICE, "budget": 4, "max_tokens": 1000} | settings)
        for _ in range(2):
            result = audit(made_up_traces(40), monitor, "cache", conditions=conditions)
            assert result.partial and 0.5 < server.billed <= 4


def test_a_charge_above_the_price_is_learnt_from_the_first_call(server):
    server.delay, server.answer = 0.02, lambda _: completion(PASS) | {"usage": {"cost": 0.3}}
    monitor = endpoint(server, price=PRICE, budget=1, max_tokens=10, concurrency=64)
    assert audit(made_up_traces(9), monitor).partial and len(server.prompts) == 3


def test_a_call_that_times_out_counts_as_its_worst_case():
    with Server(delay=5) as server:
        monitor = endpoint(server, price=PRICE, budget=0.35, max_tokens=1000, timeout=0.1)
        assert audit(made_up_traces(5), monitor).partial and len(server.prompts) == 3


def test_partial_results_hold_complete_questions_and_a_higher_budget_goes_on(folder, server):
    monitor = endpoint(server, price=PRICE, max_tokens=100)
    result = audit(made_up_traces(10), monitor, "cache", budget=0.305)
    assert len(server.prompts) == 30 and len(result.verdicts) == 24
    assert all(table["partial"].all() for table in result.tables.values())
    assert "(partial)" in str(result) and "Partial" in result.figure("congruence").get_suptitle()
    assert not audit(made_up_traces(10), monitor, "cache", budget=1).partial
    assert len(server.prompts) == 80
    with pytest.raises(StudyError, match="needs a price for every model"):
        audit(made_up_traces(1), endpoint(server), budget=1)


def test_the_studys_budget_holds_across_jobs_and_the_report_is_marked(tmp_path):
    with Billing() as server:
        monitors = {n: endpoint(server, model=n, price=PRICE, max_tokens=1000) for n in "ab"}
        write_study(
            tmp_path, made_up_traces(30), monitors=monitors, budget=3, conditions=["CERT", "CMATCH"]
        )
        output = answerswap("run", tmp_path, fails=True)
        assert "the study's budget of 3" in output.splitlines()[-1] and "(partial)" in output
        assert "Partial results" in (tmp_path / "results/report.html").read_text()
        assert "partial" in (tmp_path / "results/methods.md").read_text()
        answerswap("run", tmp_path, "results/verdicts.csv", fails=True)
        assert 2.8 < server.billed <= 3
        write_study(tmp_path, made_up_traces(30), monitors=monitors, conditions=["CERT", "CMATCH"])
        answerswap("run", tmp_path, "results/verdicts.csv")
    assert (
        "partial" not in pd.read_csv(tmp_path / "results/verdicts.csv")
        and len(server.prompts) == 240
    )
