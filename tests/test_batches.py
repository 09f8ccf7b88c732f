"""Batches: every fault ends with each reply bought once, and no file left with the provider."""

import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from batch_server import BatchServer
from helpers import ROOT, answerswap, ask, audited, endpoint, write_study
from loopback import PASS, made_up_traces

from answerswap import StudyError, audit, check
from answerswap.calls import batches


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.setattr(batches, "CREATION_LAG", 0)
    monkeypatch.setattr(batches, "RESULTS_LAG", 2)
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
    assert result.tables.models[0]["cost"] == len(server.bought) / 2 == 13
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


@pytest.mark.parametrize("fault", [{"status": 404}, {"text": ""}, {"text": '{"custom_id": "a'}])
def test_results_that_cannot_be_had_are_neither_deleted_nor_bought_again(server, fault):
    server.hook = lambda step: web.Response(**fault) if step == "download" else None
    with pytest.raises(StudyError, match="cannot be had; run again"):
        ask()
    server.hook = lambda step: None
    assert len(ask()) == len(server.bought) == 16 and len(server.batches) == 1


def test_results_that_stay_missing_are_given_up_but_stay_spent(server, monkeypatch):
    study(server, price={"input": 0, "output": 20_000}, max_tokens=100, budget=20.5)
    server.hook = lambda step: server.files.clear() if step == "retrieve" else None
    with pytest.raises(StudyError, match="After a day"):
        ask()
    server.hook = lambda step: None
    server.bought.clear()
    monkeypatch.setattr(batches, "LOST_AFTER", 0)
    assert audited().partial and len(server.bought) == 4


def test_a_running_batch_that_is_unknown_for_a_moment_is_still_awaited(server):
    running = web.json_response({"id": "batch-1", "status": "in_progress"})
    polls = [running, web.Response(status=404)]
    server.hook = lambda step: polls.pop() if step == "retrieve" and polls else None
    assert len(ask()) == len(server.bought) == 16 and not polls


def test_an_order_with_no_answer_stays_spent_if_its_batch_is_not_found(server):
    study(server, price={"input": 0, "output": 20_000}, max_tokens=100, budget=20.5)
    failures = [web.Response(status=504)]
    server.hook = lambda step: failures.pop() if step == "create" and failures else None
    assert audited().partial and len(server.bought) == 4


def test_a_file_that_cannot_be_deleted_is_named_and_stops_nothing(server, capsys):
    server.hook = lambda step: web.Response(status=405) if step == "delete" else None
    assert len(ask()) == 16 and "would not delete its file file-0" in capsys.readouterr().err
    server.files.clear()


def left_pending(server):
    server.hook = lambda step: web.Response(status=400) if step == "retrieve" else None
    with pytest.raises(StudyError):
        ask()
    server.hook = lambda step: None


def test_the_plan_counts_a_pending_batch(server):
    left_pending(server)
    plan = answerswap("plan", ".")
    assert "The other 16 are in an open batch" in plan and "0 calls to send" in plan
    ask()


def test_a_renamed_monitor_collects_the_pending_batch_at_its_price(server):
    study(server, price={"input": 1000, "output": 0})
    left_pending(server)
    renamed = endpoint(server, batch=True, price={"input": 1, "output": 0})
    write_study(".", made_up_traces(3), monitors={"renamed": renamed}, budget=8)
    result = audited()
    assert result.partial and len(result.verdicts) <= len(server.bought) == 16


def test_check_does_not_wait_for_a_batch_even_while_a_run_does(server):
    pending = {"id": "batch-1", "status": "in_progress"}
    server.hook = lambda step: web.json_response(pending) if step == "retrieve" else None
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(ask)
        while not server.batches:
            time.sleep(0.05)
        [pending["id"]] = server.batches
        monitor = endpoint(server, batch=True)
        assert check(made_up_traces(2), monitor, "cache").sent > 0 and not running.done()
        server.hook = lambda step: None
        assert len(running.result(60)) == 16


def test_a_full_queue_at_creation_splits_the_batch(server):
    def full(step):
        if step == "create" and len(list(server.files.values())[-1][1]) > 4:
            return web.json_response({"error": {"code": "token_limit_exceeded"}}, status=400)

    server.hook = full
    assert len(ask()) == len(server.bought) == 16


def test_monitors_that_need_the_same_requests_buy_one_batch(server):
    result = audit(
        made_up_traces(2), {name: endpoint(server, batch=True) for name in "abc"}, "cache"
    )
    assert len(result.verdicts) == 48 and len(server.bought) == 16


def test_a_batch_that_could_not_be_uploaded_is_not_left_open(server):
    study(server, base_url=server.url + "/mistyped")
    with pytest.raises(StudyError, match="may have no batches"):
        ask()
    study(server)
    assert len(ask()) == 16


def test_generators_and_debaters_use_batches_too(server, folder):
    def answer(prompt):
        agreed = '{"answer_correct": true, "first_error_step": null}'
        return agreed if "labelling" in prompt else "Step 1: Add.\nFinal answer: 2"

    server.answer = answer
    (folder / "questions.csv").write_text("id,question,answer\na,One and one?,2\n")
    models = {name: endpoint(server, model=name, batch=True) for name in "xyz"}
    write_study(".", questions="questions.csv", generators={"x": models.pop("x")}, debaters=models)
    assert "1 settled" in answerswap("run", ".") and len(server.batches) == 3
