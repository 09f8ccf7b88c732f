"""A budget is a limit, whatever the server does."""

import itertools
import random
from contextlib import suppress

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


class Metered(Server):
    """Bills each model at its own price, honours any cap, and misreports at random."""

    PRICES = {"dear": {"input": 20, "output": 40}, "cheap": {"input": 2, "output": 4}}  # noqa: RUF012

    def __init__(self, chance):
        super().__init__(self._bill, lambda _: chance.random() / 100)
        self.chance, self.billed = chance, 0

    def _bill(self, prompt):
        request, chance = self.bodies[-1], self.chance
        tokens = len(prompt), min(chance.choice([20, 900, 10**5]), request.get("max_tokens", 10**5))
        if chance.random() < 0.1:
            return 429, {}, {}
        price = self.PRICES[request["model"]]
        self.billed += (tokens[0] * price["input"] + tokens[1] * price["output"]) / 1e6
        usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        faults = [{}, {"prompt_tokens": 0}, {"completion_tokens": None}, {"cost": 0}]
        body = completion(PASS) | {"usage": chance.choice([None, *(usage | f for f in faults)])}
        endings = [{}, {}, {"choices": None}, {"error": {"code": 400, "type": "content_filter"}}]
        return body | chance.choice(endings)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_the_faults_and_the_edits_the_bill_is_within_the_budget(folder, seed):
    chance = random.Random(seed)
    shared, budget = seed % 2, chance.choice([2, 4])
    with Metered(chance) as server:
        name, model = "judge", "dear"
        for _ in range(5):
            own = {"price": server.PRICES[model], "retries": 0, "temperature": chance.random()}
            own |= chance.choice([{}, {"max_tokens": 1000}, {"max_tokens": 5000}])
            own |= {"model": model, "concurrency": chance.choice([1, 32])}
            monitors = {name: endpoint(server, **own, **({} if shared else {"budget": budget}))}
            with suppress(StudyError):
                audit(made_up_traces(6), monitors, "cache", budget=budget if shared else None)
            assert server.billed <= budget
            if chance.random() < 0.5:
                name += "-renamed"
            elif shared or name == "judge":
                model = chance.choice(list(server.PRICES))
    assert server.billed > 0


def test_what_was_spent_stays_spent_when_the_price_changes(folder, server):
    def spend(**settings):
        audit(made_up_traces(5), endpoint(server, max_tokens=100, **settings), "cache")
        return len(server.prompts)

    assert spend() == 40  # With no price, these are priced once there is one.
    assert spend(model="b", price=PRICE, budget=0.505) == 50
    assert spend(model="c", price={"input": 0, "output": 10}, budget=0.5055) == 55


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
