"""What an HTTP response means: a reply, a rejected item, a reason to retry or a reason to stop."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from answerswap.errors import StudyError
from answerswap.settings.models import Failure
from answerswap.tabular.text import dig

# These only name the cause. A phrase that is missing here makes a `Doubtful` response.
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
    r'|API usage limits|"quotaId": "\w*PerDay'
)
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
    " max_tokens or max_completion_tokens, json_mode, service_tier and extra_body"
)


class Transient(Exception):
    """Worth another try, and never cached. `billed`: the model may have done paid work."""

    def __init__(
        self, cause: str, wait: float = 0, unreachable: bool = False, billed: bool = False
    ) -> None:
        super().__init__(cause)
        self.wait, self.unreachable, self.billed = wait, unreachable, billed
        self.body: object = None  # The response, which may state what it used.


class Doubtful(StudyError):
    """A refusal that concerns this prompt alone if others succeed, and the settings if not."""


def rejection(status: int, headers: Mapping[str, str], text: str) -> Failure | None:
    """Return None for a reply, or why this one prompt is turned down. Raise for all else."""
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if isinstance(body, list):  # Google wraps errors in a list.
        body = {"error": dig(body, 0, "error")}
    choice = dig(body, "choices", 0)
    error, begun = dig(body, "error") or dig(choice, "error"), status == 200
    if begun:
        whole = isinstance(choice, dict) and choice.get("finish_reason") not in _BROKEN_OFF
        if whole and not error:
            return None
        status = _inner_status(error)
    detail = " ".join(str(dig(error, "message") or error or text).split())[:300]
    described = json.dumps(body) if error else text
    wait = retry_after(headers)
    busy = status in (408, 409, 429, 498) or "rate_limit" in described
    if _NO_BALANCE.search(described):
        status = 402
    elif not busy and (status == 413 or _TOO_LONG.search(described)):
        return "too_long"
    elif not busy and status < 500 and _BLOCKED.search(described):
        return "refusal"
    elif busy or status >= 500 or (status == 402 and wait is not None):
        failure = Transient(f"HTTP {status}: {detail}", wait or 0, billed=begun or status == 504)
        failure.body = body
        raise failure
    kind = Doubtful if status in (400, 403, 422, 451) else StudyError
    raise kind(f"{advice_for(status)}. The provider said: {detail}")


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
    """Seconds that the server asks us to wait."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        return max(
            0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
        )
    except ValueError:
        return None
