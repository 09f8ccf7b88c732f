"""All that is known of cache formats 1 and 2, which releases 0.1.0 and 0.2.0 wrote."""

from collections.abc import Callable, Iterator, Sequence

from answerswap.calls.backend import Backend
from answerswap.calls.endpoint import CAPS, DELIVERY, Endpoint
from answerswap.calls.functions import FileFunction, MemoryFunction, Reads
from answerswap.calls.reads import WRITTEN, content_hash, path_of
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Record, Request
from answerswap.hashing import digest

OLD_FORMATS = (1, 2)
NO_VERSION = "0.2.0"  # The `version` that vouches for verdicts that were stored without one.
Lookup = Callable[[str], list[Record]]  # Gives the records under a key.


def upgraded(record: Record) -> Record:
    """Return an old line with the fields that today's lines have."""
    if "hold" in record:
        requests = record.get("batch", {})
        described = {key: sent | {"key": key} for key, sent in requests.items()}
        return record | {"hold": described, "batch": bool(requests), "by": ""}
    if "body" in record:
        record.setdefault("id", digest(record["key"], record["body"]))
        record.setdefault("prompt_bytes", record["prompt_chars"])
    return record


class FormerKeys:
    """Finds a backend's replies under their old keys. `own` are those stored under its name."""

    def __init__(self, backend: Backend, own: list[Reply], reads: Reads, lookup: Lookup) -> None:
        self._backend, self._reads, self._lookup = backend, reads, lookup
        if isinstance(backend, Endpoint):
            self._caps = _caps_by_identity(backend, own)
        elif isinstance(backend, MemoryFunction):
            self._runs = _runs_of(backend, own, reads)

    def records(self, request: Request) -> Iterator[Record]:
        """Yield the old records that answer a request, each with what it left unsaid."""
        backend, asking = self._backend, (request.sample, request.attempt)
        if isinstance(backend, Endpoint) and not request.system:
            for identity, cap in self._caps.items():
                found = self._lookup(digest(identity, request.prompt, None, *asking))
                yield from ({"cap": cap} | record for record in found)
        elif isinstance(backend, MemoryFunction) and self._runs:
            version = None if backend.settings.version == NO_VERSION else backend.settings.version
            key = digest("function", backend.name, version, vars(request.argument), *asking)
            yield from (record for record in self._lookup(key) if record["run"] in self._runs)
        elif isinstance(backend, FileFunction) and request.argument.framing in backend.framings:
            case = dict(vars(request.argument))
            del case["solution"]
            for identity in _identities_of(backend, self._reads):
                found = self._lookup(digest(identity, request.prompt, case, *asking))
                yield from (record | {"run": backend.run} for record in found)


def _caps_by_identity(endpoint: Endpoint, own: Sequence[Reply]) -> dict[str, int | None]:
    """Format 1 hashed the cap and the delivery too. A cut-off reply shows what its cap was."""
    caps = {endpoint.cap, *(int(reply.usage.output) for reply in own if reply.capped)}
    delivery = {name: value for name, value in endpoint.body.items() if name in DELIVERY}
    bodies = [(endpoint.body, endpoint.cap)]
    for body in (endpoint.deciding, endpoint.deciding | delivery):
        bodies.append((body, None))
        bodies += [(body | {name: cap}, cap) for name in CAPS for cap in caps if cap]
    return {digest([endpoint.settings.base_url, body]): cap for body, cap in bodies}


def _identities_of(function: FileFunction, reads: Reads) -> list[str]:
    """Format 1 hashed the function's file and the neighbours that it imports, and no more.

    Once a real call has shown that the function reads nothing else, those keys still hold.
    """
    module, _, name = function.name.rpartition(":")
    package = f"<installed>/{module.partition('.')[0]}"
    read = {file: was for file, was in reads[function.run].items() if was and was != WRITTEN}
    own = [file for file in read if file.startswith(package) or not file.startswith("<installed>/")]
    if function.settings.version or not all(file.endswith(".py") for file in own):
        return []
    # An empty __init__.py can change nothing, whether or not it was hashed.
    filled = [file for file in own if path_of(file).stat().st_size]
    return [digest([name, sorted(read[file] for file in files)]) for files in (own, filled)]


def _runs_of(function: MemoryFunction, own: Sequence[Reply], reads: Reads) -> set[str]:
    """Format 2 hashed each value that a function in memory could reach, its own code among them.

    Runs of this code are its own only if they saw the same values, and their files are unchanged.
    """
    code = digest(function.code)
    runs = {run for run in {reply.run for reply in own} if code in reads.get(run, {}).values()}
    seen: dict[str, str | None] = {}
    for name, was in (item for run in runs for item in reads[run].items()):
        now = seen.setdefault(name, was) if name.startswith("value:") else content_hash(name)
        if WRITTEN not in (was, now) and was != now:
            return set()
    return runs
