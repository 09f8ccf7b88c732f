"""Batches: every fault ends with each reply bought once, and no file left with the provider."""

import subprocess
import sys
from collections import Counter

import pytest
from aiohttp import web
from batch_server import BatchServer
from helpers import ROOT, answerswap, ask, audited, endpoint, write_study
from loopback import PASS, made_up_traces

from answerswap import StudyError
from answerswap.calls import batches


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.setattr(batches, "CREATION_LAG", 0)
    with BatchServer() as running:
        study(running)
        yield running
        assert len(set(running.bought)) == len(running.bought) and not running.files


def study(server, conditions=(), **settings):
    monitors = {"judge": endpoint(server, batch=True, **settings)}
    write_study(".", made_up_traces(2), monitors=monitors, conditions=list(conditions))


def test_tasks_take_as_many_rounds_as_they_need_at_half_the_price(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Other: ambient")
    study(server, ["BLIND", "REVISE", "STEP"], price={"input": 1000, "output": 0})
    result = audited()
    assert set(result.verdicts["status"]) == {"ok"} and len(server.batches) == 3
    assert result._models[0]["cost"] == len(server.bought) / 2 == 13
    assert "ambient" not in str([dict(headers) for headers in server.headers])


def test_an_expired_batch_keeps_what_finished_and_resends_the_rest(server):
    server.fate = lambda lines: ("expired", 10) if len(lines) > 10 else ("completed", len(lines))
    assert len(ask()) == len(server.bought) == 16 and len(server.batches) == 2


@pytest.mark.parametrize(
    ("fate", "cause"), [(("cancelled", 5), "cancelled"), (("invalid_json", 0), "invalid_json")]
)
def test_a_cancelled_or_rejected_batch_stops_the_run_and_the_next_goes_on(server, fate, cause):
    server.fate = lambda _: fate
    with pytest.raises(StudyError, match=cause):
        ask()
    server.fate = lambda lines: ("completed", len(lines))
    assert len(ask()) == len(server.bought) == 16


def test_batches_are_split_at_the_limits_and_at_a_full_queue(server, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BYTES", 9000)
    server.fate = lambda lines: (
        ("token_limit_exceeded", 0) if len(lines) > 4 else ("completed", len(lines))
    )
    assert len(ask()) == len(server.bought) == 16


def test_failed_lines_are_retried_or_recorded(server):
    def answer(prompt):
        if "0 c" in prompt:
            return 400, {"error": {"message": "never"}}, {}
        return (500, {}, {}) if "1 c" in prompt and not server.batches else PASS

    server.answer = answer
    assert Counter(ask()["status"]) == {"ok": 14, "rejected": 2}
    server.answer = lambda _: (500, {}, {})
    study(server, model="other", retries=1)
    with pytest.raises(StudyError, match="kept failing in batches"):
        ask()


def test_the_budget_is_held_on_submitting(server):
    study(server, price={"input": 0, "output": 20_000}, max_tokens=100, budget=10.5)
    assert audited().partial and len(server.bought) == 10


@pytest.mark.parametrize("step", ["create", "created"])
def test_a_lost_answer_to_the_creation_buys_nothing_twice(server, step):
    failures = [web.Response(status=502)]
    server.hook = lambda now: failures.pop() if now == step and failures else None
    assert len(ask()) == len(server.bought) == 16 and len(server.batches) == 1


@pytest.mark.parametrize("step", ["upload", "create", "created", "retrieve", "download", "delete"])
def test_after_kill_9_the_same_command_finds_its_batch(server, step):
    def kill(now):
        if now == step and process.poll() is None:
            process.kill()
            process.wait()
            return web.Response(status=502)

    server.hook = kill
    start = f"import sys; sys.path.append({str(ROOT / 'tests')!r}); import helpers; helpers.ask()"
    process = subprocess.Popen([sys.executable, "-c", start])
    assert process.wait(120) == -9
    assert len(ask()) == len(server.bought) == 16 and len(server.batches) == 1


def test_generators_and_debaters_use_batches_too(server, folder):
    def answer(prompt):
        agreed = '{"answer_correct": true, "first_error_step": null}'
        return agreed if "labelling" in prompt else "Step 1: Add.\nFinal answer: 2"

    server.answer = answer
    (folder / "questions.csv").write_text("id,question,answer\na,One and one?,2\n")
    models = {name: endpoint(server, model=name, batch=True) for name in "xyz"}
    write_study(".", questions="questions.csv", generators={"x": models.pop("x")}, debaters=models)
    assert "1 settled" in answerswap("run", ".") and len(server.batches) == 3
