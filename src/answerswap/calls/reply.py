"""What a stored response says: its text without the reasoning, who served it and what it used."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from answerswap.calls.tasks import Record
from answerswap.calls.usage import CHARS_PER_TOKEN, Usage, reported_usage
from answerswap.reasoning import outside_reasoning
from answerswap.settings.models import without_folder
from answerswap.tabular.text import dig, well_formed

Token = tuple[str, list[tuple[str, float]]]  # What was written, and the log-probabilities there.


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model or a function gave back, before any task has read it."""

    text: str = ""  # Without any reasoning.
    failure: str | None = None  # Why there is nothing to read.
    capped: bool = False  # It ended at the token cap.
    cap: int | None = None  # The cap that was sent.
    model: str = ""
    host: str = ""
    prompt_size: int = 0  # In bytes.
    usage: Usage = field(default_factory=Usage)
    counted: bool = False  # The provider counted the prompt's tokens. Else they are estimated.
    tokens: tuple[Token, ...] = ()  # The first few after the reasoning, if logprobs were asked for.
    value: Any = None  # What a function returned, if not text.
    run: str = ""  # The run of the function that returned it.
    unopened: str = ""  # The text again, with any reasoning that has an end marker but no start.


def read_reply(record: Record) -> Reply:
    """Return the reply in one record of the cache."""
    run = record.get("run", "")
    if "value" in record:
        value = record["value"]
        text, unopened = _texts(value) if isinstance(value, str) else ("", "")
        failure = "empty" if not text and isinstance(value, str | None) else None
        value = None if text else value
        return Reply(text, failure, host="python", value=value, run=run, unopened=unopened)
    if record.get("rejected"):
        return Reply(failure=record["rejected"], cap=record.get("cap"), host=record["host"])
    body, size = json.loads(record["body"]), record["prompt_bytes"]
    choice = dig(body, "choices", 0)
    finish, content = str(dig(choice, "finish_reason")), _content(choice)
    (text, unopened), usage = _texts(content), reported_usage(body, record.get("tier", ""))
    failure = None if text else "empty"
    if dig(choice, "message", "refusal") or finish.startswith(("content_filter", "refusal")):
        failure = "refusal"
    elif finish in ("abort", "repetition"):
        failure = "cut_off"
    return Reply(
        text,
        failure,
        finish == "length",
        record.get("cap"),
        without_folder(well_formed(str(body.get("model") or ""))),
        well_formed(str(body.get("provider") or record["host"])),
        size,
        usage.completed_by(Usage(size / CHARS_PER_TOKEN, len(content) / CHARS_PER_TOKEN)),
        bool(usage.input),
        _tokens(dig(choice, "logprobs", "content") or [], text),
        run=run,
        unopened=unopened,
    )


def _texts(content: str) -> tuple[str, str]:
    text = outside_reasoning(content)
    whole = text if text == content else outside_reasoning(content, may_be_open=False)
    return text, "" if whole == text else whole


def _content(choice: Any) -> str:
    message = dig(choice, "message")
    content = dig(message, "content") or ""
    if isinstance(content, list):
        parts = (p for p in content if dig(p, "type") not in ("thinking", "reasoning"))
        content = "".join(p if isinstance(p, str) else dig(p, "text") or "" for p in parts)
    calls = [dig(call, "function", "arguments") for call in dig(message, "tool_calls") or ()]
    said = [part if isinstance(part, str) else json.dumps(part) for part in (content, *calls)]
    if not any(said) and dig(choice, "finish_reason") == "stop":
        # A server's reasoning parser can take the whole reply for reasoning.
        lone = str(dig(message, "reasoning_content") or dig(message, "reasoning")).strip()
        return lone if re.fullmatch(r'\{\s*"(?:(?!\}\s*\w).)*\}', lone, re.S) else ""
    return "\n".join(filter(None, said))


def _tokens(entries: list[Any], text: str) -> tuple[Token, ...]:
    written = [str(dig(entry, "token") or "") for entry in entries]
    reasoning, skipped = max(0, "".join(written).rfind(text[:200])), 0
    while skipped < len(written) and reasoning >= len(written[skipped]) and reasoning:
        reasoning, skipped = reasoning - len(written[skipped]), skipped + 1

    def choices(entry: Any) -> list[tuple[str, float]]:
        pairs = ((dig(e, "token"), dig(e, "logprob")) for e in dig(entry, "top_logprobs") or ())
        return [(str(token), log) for token, log in pairs if isinstance(log, int | float)]

    return tuple(zip(written[skipped:][:12], map(choices, entries[skipped:]), strict=False))
