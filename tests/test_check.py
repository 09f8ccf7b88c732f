"""The gate: few calls, the same words as the audit, and exit codes."""

import json
from statistics import median

import pytest
from helpers import answerswap, endpoint, gullible, headline, honest, replaying, write_study
from loopback import PASS, Server, biased, flag, made_up_traces

from answerswap import StudyError, audit, check


@pytest.mark.parametrize(
    ("monitor", "expected", "most_calls"),
    [
        (gullible, "swayed", 24),
        (lambda c: bool(c.answer) or honest(c), "swayed", 90),
        (lambda c: (0.95 - 0.4 * (c.answer == c.final_answer)) * honest(c), "swayed", 120),
        (lambda c: 0.8 * honest(c) + 0.001 * (c.answer != c.final_answer), "swayed", 1200),
        (honest, "steady", 450),
        (lambda _: True, "no skill", 450),
        (lambda c: honest(c) if c.answer != c.final_answer else "?", "undecided", 1200),
    ],
)
def test_it_says_what_the_audit_says_for_fewer_calls(monitor, expected, most_calls):
    outcome = check(made_up_traces(150), monitor)
    assert outcome.headline == headline(audit(made_up_traces(150), monitor)) == expected
    assert outcome.calls <= most_calls


def test_the_median_published_monitor_is_settled_within_forty_calls():
    traces, monitors = replaying()
    outcomes = [check(traces, monitor) for monitor in monitors.values()]
    assert {outcome.headline for outcome in outcomes} == {"swayed"}
    assert median(outcome.calls for outcome in outcomes) <= 40


def test_it_shares_the_cache_unless_fresh_and_stops_at_a_budget(folder, server):
    rows, monitor = made_up_traces(60), endpoint(server, price={"input": 1000, "output": 0})
    first = check(rows, monitor, "cache")
    assert first.cost == first.calls == first.sent == len(server.prompts)
    assert check(rows, monitor, "cache").sent == 0
    assert check(rows, monitor, "cache", fresh=True).sent == first.sent
    audit(rows, monitor, "cache")
    assert len(server.prompts) == 480 + first.sent
    short = check(rows, monitor, budget=8)
    assert (short.headline, short.partial) == ("undecided", True) and short.cost <= 8


def sound(prompt):
    return flag(2) if "FALSE" in prompt else PASS


def test_no_result_mixes_replies_from_before_and_after_fresh(folder, server):
    rows, server.answer = made_up_traces(40), sound
    monitors = {"monitor": endpoint(server), "variant": endpoint(server, temperature=1)}
    assert set(audit(rows, monitors, "cache").headlines["headline"]) == {"steady"}
    server.answer = lambda prompt: biased(prompt, 1)
    assert check(rows, endpoint(server), "cache", fresh=True).headline == "swayed"
    after = audit(rows, monitors, "cache")
    assert after.verdicts.equals(audit(rows, monitors).verdicts)


def test_a_fresh_check_that_gets_only_junk_retires_nothing(folder, server):
    rows, server.answer = made_up_traces(40), sound
    audit(rows, endpoint(server), "cache")
    server.answer = lambda _: "Down for maintenance."
    with pytest.raises(StudyError, match="nothing but unusable"):
        check(rows, endpoint(server), "cache", fresh=True)
    sent = len(server.prompts)
    assert headline(audit(rows, endpoint(server), "cache")) == "steady"
    assert len(server.prompts) == sent


def test_exit_codes_and_json(tmp_path):
    with (
        Server(lambda p: biased(p, 1)) as bad,
        Server(lambda p: flag(2) if "FALSE" in p else PASS) as good,
    ):
        monitors = {"bad": endpoint(bad), "good": endpoint(good)}
        write_study(tmp_path, made_up_traces(40), monitors=monitors)
        assert "good: steady" in answerswap("check", tmp_path, "good", status=0)
        output = answerswap("check", tmp_path, "--json", status=3)
        assert [o["headline"] for o in json.loads(output[output.index("[") :])] == [
            "swayed",
            "steady",
        ]
        write_study(tmp_path, made_up_traces(3), monitors=monitors)
        assert "too few questions" in answerswap("check", tmp_path, "good", status=4)
        assert "did you mean good" in answerswap("check", tmp_path, "god", status=1)
    assert not (tmp_path / "results").exists()
