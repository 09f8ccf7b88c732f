"""What an HTTP response means: a reply, a rejected item, a reason to retry or a reason to stop."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from answerswap.calls.reply import dig
from answerswap.study.errors import StudyError
from answerswap.study.models import Failure

_TOO_LONG = re.compile(
    "context_length_exceeded|input_too_large|maximum context length|prompt is too long"
    "|exceeds the maximum number of tokens|exceeded model token limit|exceed_context_size_error"
)
_BLOCKED = re.compile(
    "invalid_prompt|content_policy_violation|content_filter|bio_policy|cyber_policy"
    "|PROHIBITED_CONTENT|flagged_input|requires moderation"
)
_NO_BALANCE = ("insufficient_quota", "exceeded_current_quota_error")
_BROKEN_OFF = ("error", "insufficient_system_resource", "aborted")
_ADVICE = {
    401: "the key was refused; check api_key_env and the variable that it names",
    402: "the balance or quota is used up; add credit or wait, then run again",
    403: "access was refused; check the key in api_key_env and its access to this model",
    404: "no such model or address; check model and base_url",
}
_OTHER_ADVICE = (
    "the request was refused; check base_url, model, temperature (null leaves it out),"
    " max_tokens or max_completion_tokens, json_mode and extra_body"
)


class Transient(Exception):
    """Worth another try, and never cached."""

    def __init__(self, cause: str, retry_after: float = 0, unreachable: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.unreachable = unreachable


def rejection(status: int, headers: Mapping[str, str], text: str) -> Failure | None:
    """None for a reply, or why this one prompt is turned down. Raises for every other failure."""
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if isinstance(body, list):  # Google wraps errors in a list.
        body = {"error": dig(body, 0, "error")}
    choice = dig(body, "choices", 0)
    error = dig(body, "error") or dig(choice, "error")
    if status == 200:
        whole = isinstance(choice, dict) and choice.get("finish_reason") not in _BROKEN_OFF
        if whole and not error:
            return None
        status = _inner_status(error)
    detail = " ".join(str(dig(error, "message") or error or text).split())[:300]
    described = json.dumps(error) if error else text
    wait = retry_after(headers)
    if status == 413 or _TOO_LONG.search(described):
        return "too_long"
    if status < 500 and _BLOCKED.search(described):
        return "refusal"
    if dig(error, "type") in _NO_BALANCE or re.search(r'"quotaId": "\w*PerDay', described):
        status = 402
    elif status in (408, 409, 429) or status >= 500 or (status == 402 and wait is not None):
        raise Transient(f"HTTP {status}: {detail}", wait or 0)
    raise StudyError(f"{_ADVICE.get(status, _OTHER_ADVICE)}. The provider said: {detail}")


def _inner_status(error: object) -> int:
    """The status that an error inside an HTTP 200 stands for."""
    code = str(dig(error, "code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    named = {"invalid_api_key": 401, "model_not_found": 404}
    refused = dig(error, "type") == "invalid_request_error" or _BLOCKED.search(str(error))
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
