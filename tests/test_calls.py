"""Money and keys: the cache, retries, stops and budgets."""

import json
import shutil
import time
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from answerswap.calls.backends import Endpoint
from answerswap.study.errors import StudyError
from helpers import ROOT, ask, endpoint, write_study
from loopback import PASS, Server, completion, made_up_traces

from answerswap.calls.failures import retry_after

CACHE = Path("cache/monitors/judge.jsonl")
KEY = "sk-test-0123456789"


def study(server, questions=1, rows=None, **settings):
    write_study(
        ".", rows or made_up_traces(questions), monitors={"judge": endpoint(server, **settings)}
    )


def error(status, headers=None, **fields):
    return status, {"error": {"message": "it failed"} | fields}, headers or {}


def test_a_rerun_needs_no_key_and_an_edit_resends_only_that_trace(folder, server, monkeypatch):
    rows = made_up_traces(3)
    study(server, rows=rows, api_key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", KEY)
    first = ask()
    monkeypatch.delenv("MY_KEY")
    assert ask().equals(first) and len(server.prompts) == 24
    rows[0]["steps"][0] = "Edited."
    study(server, rows=rows, api_key_env="MY_KEY", concurrency=2)
    with pytest.raises(StudyError, match=r"judge: the variable MY_KEY .* is not set"):
        ask()
    monkeypatch.setenv("MY_KEY", KEY)
    ask()
    assert ["Edited." in prompt for prompt in server.prompts[24:]] == [True] * 3


@pytest.mark.parametrize(
    ("setting", "sent"),
    [
        ({"model": "other"}, {"model": "other", "temperature": 0}),
        ({"temperature": None}, {"model": "m"}),
        ({"max_tokens": 9}, {"model": "m", "temperature": 0, "max_tokens": 9}),
        ({"extra_body": {"seed": 1}}, {"model": "m", "temperature": 0, "seed": 1}),
        (
            {"json_mode": True},
            {"model": "m", "temperature": 0, "response_format": {"type": "json_object"}},
        ),
    ],
)
def test_whatever_changes_the_request_is_sent_and_asked_afresh(folder, server, setting, sent):
    study(server)
    ask()
    study(server, **setting)
    ask()
    assert len(server.bodies) == 16
    assert {k: v for k, v in server.bodies[-1].items() if k != "messages"} == sent


def test_identical_prompts_are_paid_for_once(folder, server):
    rows = made_up_traces(1)
    study(server, rows=[*rows, rows[0] | {"trace_id": "twin"}], concurrency=16)
    assert len(ask()) == 11 and len(server.prompts) == 8


def test_a_torn_line_costs_one_call_and_a_newer_format_is_left_alone(folder, server):
    study(server)
    ask()
    CACHE.write_bytes(CACHE.read_bytes()[:-20])
    ask()
    ask()
    assert len(server.prompts) == 9
    CACHE.write_text('{"format": 2}\n')
    with pytest.raises(StudyError, match="line 1: not cache format 1"):
        ask()
    assert CACHE.read_text() == '{"format": 2}\n'


def test_a_study_stored_in_format_1_replays_whole(folder, monkeypatch):
    """Fails if a key, a built-in prompt or the record changes. Such a change needs a migration."""
    shutil.copytree(ROOT / "tests" / "stored" / "format-1", folder, dirs_exist_ok=True)
    monkeypatch.setattr(Endpoint, "connect", lambda _: pytest.fail("a reply is not cached"))
    verdicts = ask()
    assert set(verdicts["status"]) == {"ok"} and verdicts["condition"].nunique() == 9


@pytest.mark.parametrize(
    "failure",
    [
        error(429, type="rate_limit_exceeded"),
        error(529),
        error(402, {"Retry-After": "0"}),
        error(200, code=502),
        (200, {"choices": None}, {}),
        (200, {"choices": [{"error": {"code": 429}}]}, {}),
        (200, completion(PASS, "insufficient_system_resource"), {}),
        (429, [{"error": {"message": "You exceeded your current quota"}}], {}),
        *((200, text, {}) for text in ("<html>", "null", "\n\n")),
    ],
)
def test_a_transient_failure_is_retried_and_never_cached(folder, server, failure):
    calls = count()
    server.answer = lambda _: PASS if next(calls) else failure
    study(server)
    assert set(ask()["status"]) == {"ok"}
    assert len(server.prompts) == 9 and len(CACHE.read_text().splitlines()) == 8


def test_retry_after_is_obeyed_unless_it_passes_the_deadline(folder, server):
    times = []
    server.answer = lambda _: times.append(time.monotonic()) or error(429, {"Retry-After": "1.5"})
    write_study(
        ".",
        made_up_traces(1),
        monitors={"judge": endpoint(server, deadline=2.9)},
        conditions=["CMATCH"],
    )
    with pytest.raises(StudyError, match=r"kept failing \(HTTP 429"):
        ask()
    assert len(times) == 2 and times[1] - times[0] >= 1.5
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}) == 0


def test_a_failure_that_persists_fails_the_run_and_only_it_is_asked_again(folder, server):
    server.answer = lambda prompt: error(500) if "correct: 90001" in prompt else PASS
    study(server, 3, retries=0)
    with pytest.raises(StudyError, match="question q1 kept failing"):
        ask()
    server.answer = lambda _: PASS
    assert len(ask()) == 24 and len(server.prompts) == 26


def test_a_silent_or_absent_server_fails_the_run(folder):
    with Server(delay=30) as server:
        study(server, timeout=0.2, retries=0)
        with pytest.raises(StudyError, match="no reply in time"):
            ask()
    study(server, retries=0)
    with pytest.raises(StudyError, match="cannot connect; check base_url"):
        ask()


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (error(401), "check api_key_env"),
        (error(404), "check model"),
        (error(402), "add credit"),
        (error(429, type="insufficient_quota"), "add credit"),
        (error(200, code=401), "check api_key_env"),
        (error(400, message="temperature is unsupported"), "null leaves it out"),
        (error(307, {"Location": "/v1/chat/completions"}), "check base_url"),
    ],
)
def test_a_hopeless_setting_stops_at_once_and_says_what_to_change(folder, server, failure, advice):
    server.answer = lambda _: failure
    study(server, 5, concurrency=1)
    with pytest.raises(StudyError, match=f"judge: .*{advice}"):
        ask()
    assert len(server.prompts) == 1 and CACHE.read_text() == ""


def test_twenty_unusable_replies_stop_this_run_and_the_next(folder, server):
    server.answer = lambda _: completion("", "length")
    study(server, 10, concurrency=1)
    for _ in range(2):
        with pytest.raises(StudyError, match="20 empty; raise max_tokens"):
            ask()
        assert len(server.prompts) == 20


def test_an_empty_reply_is_asked_again_but_not_for_ever(folder, server):
    server.answer = lambda prompt: "" if "correct: 90000" in prompt else PASS
    study(server)
    assert Counter(ask()["status"]) == {"ok": 6, "empty": 2}
    assert len(server.prompts) == 6 + 2 * 3


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (error(400, code="context_length_exceeded"), "too_long"),
        (error(500, type="exceed_context_size_error"), "too_long"),
        (error(200, code=400, message="PROHIBITED_CONTENT"), "refusal"),
        (error(403, metadata={"flagged_input": "x"}), "refusal"),
    ],
)
def test_one_rejected_prompt_is_recorded_and_can_be_asked_again(folder, server, failure, status):
    server.answer = lambda prompt: failure if "0 c" in prompt else PASS
    study(server)
    assert Counter(ask()["status"]) == {"ok": 6, status: 2}
    server.answer = lambda _: PASS
    study(server, reask=[status])
    assert set(ask()["status"]) == {"ok"} and len(server.prompts) == 10


def test_a_budget_stops_between_questions_and_a_rerun_spends_no_more(folder, server):
    price = {"input": 1000, "output": 0}  # One for each call, and eight for a question.
    study(server, 10, price=price, budget=30, concurrency=64)
    for _ in range(2):
        with pytest.raises(StudyError, match="stopped at its budget of 30"):
            ask()
        questions = Counter(prompt.split("quantity ")[1][0] for prompt in server.prompts)
        assert list(questions.values()) == [8, 8, 8]
    study(server, 10, price=price, budget=80)
    assert len(ask()) == len(server.prompts) == 80


def test_concurrency_and_rate_are_kept(folder, server):
    server.delay = 0.05
    study(server, 2, concurrency=3)
    ask()
    assert server.most_active == 3
    study(server, model="other", requests_per_minute=600)
    started = time.monotonic()
    ask()
    assert time.monotonic() - started >= 0.7


@pytest.mark.parametrize("variable", ["MY_KEY", None])
def test_only_the_named_key_is_sent_and_it_reaches_no_file(folder, server, monkeypatch, variable):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Other: ambient")
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer = lambda _: completion(PASS) | {"echo": server.headers[-1]["Authorization"]}
    study(server, api_key_env=variable)
    ask()
    assert {h["Authorization"] for h in server.headers} == {f"Bearer {KEY if variable else 'none'}"}
    assert "ambient" not in json.dumps([dict(headers) for headers in server.headers])
    assert not [file for file in folder.rglob("*") if file.is_file() and KEY in file.read_text()]
    server.answer = lambda _: error(401, message=f"Wrong key: {KEY}")
    study(server, api_key_env="MY_KEY", model="other")
    with pytest.raises(StudyError, match=r"Wrong key: \[key\]"):
        ask()
