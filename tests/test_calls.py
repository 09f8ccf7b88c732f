"""Money and keys: the cache, retries, stops and budgets."""

import json
import shutil
import time
from collections import Counter
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, ask, audited, endpoint, write_study
from loopback import PASS, Server, completion, made_up_traces

from answerswap import audit
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.response import retry_after
from answerswap.errors import StudyError
from answerswap.study.config_file import load_config
from answerswap.study.plan import plan_lines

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
    CACHE.write_text('{"format": 4}\n')
    with pytest.raises(StudyError, match="line 1: not cache format 1 to 3"):
        ask()
    assert CACHE.read_text() == '{"format": 4}\n'


def test_a_study_stored_in_format_1_replays_whole(folder, monkeypatch):
    """Fails if a key, a built-in prompt or the record changes. Such a change needs a migration."""
    shutil.copytree(ROOT / "tests" / "stored" / "format-1", folder, dirs_exist_ok=True)
    monkeypatch.setattr(Endpoint, "connect", lambda *_: pytest.fail("a reply is not cached"))
    verdicts = ask()
    assert set(verdicts["status"]) == {"ok"} and verdicts["condition"].nunique() == 9


@pytest.mark.parametrize(
    "failure",
    [
        error(429, type="rate_limit_exceeded"),
        error(529),
        error(413, code="rate_limit_exceeded"),
        error(498),
        (200, completion(PASS, "abort"), {}),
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
    with pytest.raises(StudyError, match=r"q1-(clean|wrong) kept failing"):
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
        (error(429, code="enforced_spend_limit_reached"), "add credit"),
        (error(407), "the proxy wants"),
        (
            error(307, {"Location": "/v1/chat/completions"}),
            "redirects to /v1/chat/.*check base_url",
        ),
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
        (error(403, message="Content violates usage guidelines"), "refusal"),
        (error(400, message="Content Exists Risk"), "refusal"),
        (error(400, message="Output blocked by content filtering policy"), "refusal"),
        (error(400, metadata={"error_type": "refusal"}), "refusal"),
        (error(400, metadata={"error_type": "string_too_long"}), "too_long"),
        (error(404, metadata={"failed": "context_length"}), "too_long"),
        (error(400, message="This model's maximum prompt length is 9"), "too_long"),
        (error(400, message="Input token length too long"), "too_long"),
        (error(400, message="the prompt is longer than the context length"), "too_long"),
        (error(400, message="words that nobody has seen before"), "rejected"),
        (error(403, message="words that nobody has seen before"), "rejected"),
        ((200, completion(PASS, "content_filter: RECITATION"), {}), "refusal"),
        ((200, completion(PASS, "repetition"), {}), "cut_off"),
    ],
)
def test_one_rejected_prompt_is_recorded_and_can_be_asked_again(folder, server, failure, status):
    server.answer = lambda prompt: failure if "0 c" in prompt else PASS
    study(server)
    assert Counter(ask()["status"]) == {"ok": 6, status: 2}
    server.answer = lambda _: PASS
    study(server, reask=[status])
    assert set(ask()["status"]) == {"ok"} and len(server.prompts) == 10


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


def test_an_echoed_key_is_blanked_however_it_is_escaped(folder, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "abcd/efgh+0123")
    echoes = r"abcd\/efgh+0123 abcd%2Fefgh%2B0123 abcd\u002fefgh+0123 body-secret-1"
    server.answer = lambda _: (401, f'{{"error": {{"message": "{echoes}"}}}}', {})
    study(server, api_key_env="MY_KEY", extra_body={"auth": {"value": "body-secret-1"}})
    with pytest.raises(StudyError, match=r"said: (\[key\] ?){4}$"):
        ask()


@pytest.mark.parametrize(
    "change",
    [
        {"service_tier": "flex"},
        {"extra_body": {"prompt_cache_key": "mine", "service_tier": "flex"}},
        {"max_tokens": 5000},
        {"max_completion_tokens": 5000},
        {"batch": True},
    ],
)
def test_a_change_of_delivery_or_cap_resends_nothing(folder, server, change):
    study(server, max_tokens=500)
    ask()
    study(server, **change)
    assert set(ask()["status"]) == {"ok"} and len(server.prompts) == 8


def test_a_higher_cap_resends_only_what_was_cut_off(folder, server):
    server.answer = lambda p: completion(PASS[:9], "length") if "0 c" in p else PASS
    study(server, max_tokens=100)
    assert Counter(ask()["status"]) == Counter(ask()["status"]) == {"ok": 6, "cut_off": 2}
    server.answer = lambda _: PASS
    study(server, max_tokens=200)
    assert set(ask()["status"]) == {"ok"} and len(server.prompts) == 10


def test_stored_format_1_keys_survive_a_new_name_tier_and_cap(folder, monkeypatch):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1", folder, dirs_exist_ok=True)
    monkeypatch.setattr(Endpoint, "connect", lambda *_: pytest.fail("a reply is not cached"))
    config = Path("config.yaml")
    for old, new in (("judge:", "renamed:\n    service_tier: flex"), ("100", "900")):
        config.write_text(config.read_text().replace(old + "\n", new + "\n"))
        assert set(ask()["status"]) == {"ok"}


def test_a_renamed_monitor_finds_its_replies_and_merged_lines_count_once(folder, server):
    price = {"input": 1000, "output": 0}
    study(server, price=price)
    ask()
    CACHE.write_text(CACHE.read_text() * 2)
    monitors = {"new": endpoint(server, price=price)}
    write_study(".", made_up_traces(2), monitors=monitors, budget=18.5)
    assert not audited().partial and len(server.prompts) == 16


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: "version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS pointer"),
        (lambda text: json.dumps(json.loads(text.splitlines()[0]), indent=1), "line 1: not a"),
        (lambda text: f"[{','.join(text.splitlines())}]", "line 1: not a record"),
        (lambda text: f"<<<<<<< HEAD\n{text}", "line 1: not a record"),
    ],
)
def test_a_cache_that_is_not_one_is_never_taken_for_empty(folder, server, spoil, cause):
    study(server)
    ask()
    CACHE.write_text(spoil(CACHE.read_text()))
    with pytest.raises(StudyError, match=cause):
        ask()
    assert len(server.prompts) == 8


def test_a_read_only_cache_replays_and_nothing_is_bought_for_it(folder, server, monkeypatch):
    study(server)
    ask()
    opening = Path.open

    def refusing(path, mode="r", *more, **options):
        if mode == "a+b":
            raise PermissionError(13, "Permission denied")
        return opening(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", refusing)
    assert len(ask()) == 8
    study(server, 2)
    with pytest.raises(StudyError, match="cannot take them"):
        ask()
    assert len(server.prompts) == 8


def test_an_unknown_refusal_of_the_very_first_question_is_its_own(folder, server, capsys):
    def answer(prompt):
        return error(403) if server.prompts[0].split("Problem:")[1][:22] in prompt else PASS

    server.answer = answer
    study(server, 3, concurrency=1)
    assert Counter(ask()["status"]) == Counter(ask()["status"]) == {"ok": 16, "rejected": 8}
    assert len(server.prompts) == 24 and "Turned down: q" in capsys.readouterr().err


def test_a_refusal_of_every_prompt_is_the_settings_and_is_not_recorded(folder, server):
    server.answer = lambda _: error(400, message="temperature is unsupported")
    study(server, 9, concurrency=1)
    with pytest.raises(StudyError, match="null leaves it out"):
        ask()
    assert len(server.prompts) == 17 and CACHE.read_text() == ""
    server.answer = lambda _: PASS if len(server.prompts) < 30 else error(403)
    study(server, 40)
    with pytest.raises(StudyError, match="access was refused"):
        ask()
    assert 'rejected": "' not in CACHE.read_text()


def test_the_advice_after_twenty_prompts_that_were_too_long_works(folder, server):
    server.answer = lambda _: error(400, code="context_length_exceeded")
    study(server, 10)
    with pytest.raises(StudyError, match="add this status to reask"):
        ask()
    server.answer = lambda _: PASS
    study(server, 10, reask=["too_long"])
    assert set(ask()["status"]) == {"ok"}


@pytest.mark.parametrize(("per_token", "kept"), [(4, 0.6), (4, 0.4), (3, 0.6), (4, 1), (6, 1)])
def test_a_shortened_prompt_is_told_from_the_models_other_replies(folder, server, per_token, kept):
    rows = made_up_traces(8)
    for n, row in enumerate(rows):
        row["steps"][0] += " word" * (3000 if n < 3 else 20 * n)

    def answer(prompt):
        tokens = len(prompt) / per_token * (kept if len(prompt) > 9000 else 1)
        return completion(PASS) | {"usage": {"prompt_tokens": 30 + int(tokens)}}

    server.answer = answer
    study(server, rows=rows)
    for verdicts in (ask(), ask()):
        cut = verdicts["trace_id"].str.startswith("q0") & (kept < 1)
        assert (verdicts["status"] == "prompt_shortened").equals(cut)


def test_a_used_up_gateway_budget_stops_the_run_and_is_not_recorded(folder, server):
    spent = error(422, type="budget_exceeded", message="Budget has been exceeded! Max budget: 1")
    server.answer = lambda _: PASS if len(server.prompts) < 12 else spent
    study(server, 2)
    with pytest.raises(StudyError, match=r"add credit.*Every reply so far is cached"):
        ask()
    server.answer = lambda _: PASS
    assert set(ask()["status"]) == {"ok"}


@pytest.mark.parametrize("concurrency", [1, 8])
def test_an_unknown_refusal_that_no_success_follows_is_asked_again(folder, server, concurrency):
    server.answer = lambda _: PASS if len(server.prompts) < 12 else error(400, message="No funds.")
    server.delay = lambda answer: 0.1 * (answer == PASS)
    study(server, 2, concurrency=concurrency)
    assert Counter(ask()["status"]) == {"ok": 11, "rejected": 5}
    server.answer = lambda _: PASS
    assert set(ask()["status"]) == {"ok"} and len(server.prompts) == 21


def test_with_no_cache_a_failure_says_so_and_hands_over_the_replies(folder, server):
    server.answer = lambda _: PASS if len(server.prompts) <= 10 else error(402)
    rows, monitor = made_up_traces(2), endpoint(server, concurrency=1)
    with pytest.raises(StudyError, match="only in memory") as failure:
        audit(rows, monitor)
    assert "is cached" not in str(failure.value) and not list(folder.iterdir())
    failure.value.save_replies("cache")
    server.answer = lambda _: PASS
    audit(rows, monitor, "cache")
    assert len(server.prompts) == 11 + 6
    audit(rows, monitor).save_replies("other")
    assert len(audit(rows, monitor, "other").verdicts) == 16 and len(server.prompts) == 17 + 16


def test_a_study_stored_by_0_2_0_replays_whole(folder, monkeypatch):
    shutil.copytree(ROOT / "tests" / "stored" / "format-2", folder, dirs_exist_ok=True)
    monkeypatch.setattr(Endpoint, "connect", lambda *_: pytest.fail("a reply is not cached"))
    stored = {file: file.read_bytes() for file in Path("cache").rglob("*.jsonl")}
    expected = pd.read_csv("expected.csv").convert_dtypes()
    assert ask()[expected.columns].convert_dtypes().equals(expected) and not Path("calls").exists()
    assert stored == {file: file.read_bytes() for file in stored}
    config = Path("config.yaml")
    config.write_text(config.read_text().replace("input: 1", "input: 1000"))
    assert "Spent so far: 0.0132" in plan_lines(load_config())
