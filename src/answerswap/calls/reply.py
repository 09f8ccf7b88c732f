"""What a stored response body says: its text, who served it and what it used."""

import json
import re
from dataclasses import dataclass
from typing import Any

from answerswap.study.models import Price

CHARS_PER_TOKEN = 3.5  # Stands in where a provider counts no tokens.


@dataclass(frozen=True, slots=True)
class Usage:
    input: float = 0
    cached_input: float = 0
    output: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cached_input + other.cached_input,
            self.output + other.output,
        )

    def cost(self, price: Price) -> float:
        cached = price.input if price.cached_input is None else price.cached_input
        fresh = self.input - self.cached_input
        return (fresh * price.input + self.cached_input * cached + self.output * price.output) / 1e6


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""  # Without any reasoning between think tags.
    failure: str | None = None  # Why there is nothing to read.
    capped: bool = False  # It ended at the token cap.
    model: str = ""
    host: str = ""
    prompt_chars: int = 0
    usage: Usage = Usage()


def dig(value: Any, *path: str | int) -> Any:
    """A nested value, or None: providers leave out or null almost anything."""
    for key in path:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def read_reply(record: dict[str, Any]) -> Reply:
    """The reply in one cache record."""
    chars = record["prompt_chars"]
    if record.get("rejected"):
        return Reply(failure=record["rejected"], host=record["host"])
    body = json.loads(record["body"])
    choice = dig(body, "choices", 0)
    content = dig(choice, "message", "content") or ""
    if isinstance(content, list):
        content = "".join(dig(part, "text") or "" for part in content)
    text = _without_reasoning(str(content)).encode(errors="replace").decode()
    usage = _usage(body.get("usage"), chars, len(str(content)))
    failure = None
    if dig(choice, "message", "refusal") or dig(choice, "finish_reason") == "content_filter":
        failure = "refusal"
    elif not text:
        failure = "empty"
    elif 2000 < usage.input < chars / 8:
        # No real text has 8 characters to a token: the server dropped part of the prompt.
        failure = "prompt_shortened"
    return Reply(
        text,
        failure,
        dig(choice, "finish_reason") == "length",
        str(body.get("model") or ""),
        str(body.get("provider") or record["host"]),
        chars,
        usage,
    )


def _without_reasoning(content: str) -> str:
    after = re.split(r"</think(?:ing)?>", content, flags=re.I)[-1]
    unfinished = re.search(r"<think(?:ing)?>", after, re.I)
    return "" if unfinished else after.strip()


def _usage(counts: Any, prompt_chars: int, reply_chars: int) -> Usage:
    def count(*path: str) -> float:
        value = dig(counts, *path)
        return value if isinstance(value, int | float) else 0

    prompt = count("prompt_tokens")
    if dig(counts, "prompt_tokens") is None:
        return Usage(prompt_chars / CHARS_PER_TOKEN, 0, reply_chars / CHARS_PER_TOKEN)
    cached = (
        count("prompt_tokens_details", "cached_tokens")
        or count("prompt_cache_hit_tokens")
        or count("cached_tokens")
    )
    # xAI bills reasoning but counts it only in the total.
    return Usage(prompt, cached, max(count("completion_tokens"), count("total_tokens") - prompt))
