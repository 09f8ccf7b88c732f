"""What came of one call: a reply, a rejected prompt, a reason to retry or a reason to stop."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Literal

from answerswap.calls.tasks import Record
from answerswap.calls.usage import Usage, reported_usage
from answerswap.tabular.text import dig

# These only name the cause. A phrase that is missing here makes the response `doubtful`.
_TOO_LONG = re.compile(
    "context_length|input_too_large|exceed_context_size|string_too_long|max_tokens_exceeded"
    r"|maximum (?:context|prompt) length|(?:prompt is|token length) too long"
    "|than the context length|exceeds the maximum number of tokens|exceeded model token limit"
)
_BLOCKED = re.compile(
    r"invalid_prompt|content[_ ](?:policy|filter)|(?:bio|cyber)_policy|PROHIBITED_CONTENT|guardrail"
    r'|flagged_input|requires moderation|usage guidelines|Content Exists Risk|type": "refusal'
)
_NO_BALANCE = re.compile(
    r'"type": "(?:insufficient_quota|exceeded_current_quota_error)|spend_limit|credit balance'
    r"|budget_exceeded"
    r'|API usage limits|"quotaId": "\w*PerDay'
)
QUEUE_IS_FULL = "token_limit_exceeded"  # Of batches.
_BROKEN_OFF = ("error", "insufficient_system_resource", "aborted", "abort")
_ADVICE = {
    401: "the key was refused; check api_key_env and the variable that it names",
    402: "the balance or quota is used up; add credit or wait, then run again",
    403: "access was refused; check the key in api_key_env and its access to this model",
    404: "no such model or address; check model and base_url",
    407: "the proxy wants a user and password; put them in HTTPS_PROXY or HTTP_PROXY",
}
_OTHER_ADVICE = (
    "the request was refused; check base_url, model, temperature (null leaves it out),"
    " max_tokens or max_completion_tokens (a budget sends max_tokens unless you set one),"
    " json_mode, service_tier and extra_body"
)


@dataclass(frozen=True)
class Response:
    """The outcome of one attempt at a request.

    Attributes:
        kind: A `final` response is stored. A `doubtful` one is a refusal in unknown words, which
            concerns this prompt if others succeed. A `passing` failure is tried again, as is an
            `unreachable` server. A `fatal` failure stops the model.
        record: What to store of it.
        cause: What to tell the user of a failure.
        usage: What it says that it used, or None if it cannot have been billed.
        wait: The seconds that the server asks us to wait.
    """

    kind: Literal["final", "doubtful", "passing", "unreachable", "fatal"]
    record: Record = field(default_factory=dict)
    cause: str = ""
    usage: Usage | None = None
    wait: float = 0

    @property
    def is_reply(self) -> bool:
        """Whether the model answered, and so accepts these settings."""
        return self.kind == "final" and "rejected" not in self.record


def read_response(status: int, headers: Mapping[str, str], text: str, tier: str = "") -> Response:
    """Return what an HTTP response means. `tier` is the one that it was billed at, if known."""
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if isinstance(body, list):  # Google wraps errors in a list.
        body = {"error": dig(body, 0, "error")}
    choice = dig(body, "choices", 0)
    error = dig(body, "error") or dig(choice, "error")
    stated = reported_usage(body, tier)
    # After a success or a timeout the model may have been at work, whether or not it says so.
    billed = status in (200, 408, 504, 524) or stated.input or stated.output or stated.charge
    usage = stated if billed else None
    if status == 200:
        is_whole = isinstance(choice, dict) and choice.get("finish_reason") not in _BROKEN_OFF
        if is_whole and not error:
            return Response("final", {"body": text}, usage=usage)
        status = _inner_status(error)
    if 300 <= status < 400:
        target = headers.get("location", "").partition("?")[0]
        return Response("fatal", cause=f"it redirects to {target}; check base_url")

    said = " ".join(str(dig(error, "message") or error or text).split())[:300]
    described = json.dumps(body) if error else text
    wait = retry_after(headers)
    busy = status in (408, 409, 429, 498) or "rate_limit" in described
    if _NO_BALANCE.search(described):
        status = 402
    elif not busy and (status == 413 or _TOO_LONG.search(described)):
        return Response("final", {"rejected": "too_long", "body": text}, usage=usage)
    elif not busy and status < 500 and _BLOCKED.search(described):
        return Response("final", {"rejected": "refusal", "body": text}, usage=usage)
    elif busy or status >= 500 or (status == 402 and wait is not None):
        return Response("passing", cause=f"HTTP {status}: {said}", usage=usage, wait=wait or 0)
    cause = f"{advice_for(status)}. The provider said: {said}"
    if status in (400, 403, 422, 451):
        return Response("doubtful", {"rejected": "rejected", "body": text}, cause, usage)
    return Response("fatal", cause=cause, usage=usage)


def advice_for(status: int) -> str:
    """Return what to change after an HTTP status that no retry will mend."""
    return _ADVICE.get(status, _OTHER_ADVICE)


def _inner_status(error: object) -> int:
    """The status that an error inside an HTTP 200 stands for."""
    code = str(dig(error, "code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    named = {"invalid_api_key": 401, "model_not_found": 404}
    refused = dig(error, "type") == "invalid_request_error" or _BLOCKED.search(json.dumps(error))
    return named.get(code, 400 if refused else 502)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait, if it asks."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max(0, date.timestamp() - time.time())
