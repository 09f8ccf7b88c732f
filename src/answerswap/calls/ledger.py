"""What each call has cost, and which calls are still out.

A call is held before it is sent. The hold names its requests, so that nobody else sends them, and
counts as spent until a later line with its id says what the call really cost.
"""

from collections import defaultdict

from answerswap.calls.tasks import Record

STUDY = "all accounts"


class Ledger:
    """Each call counts once, however many lines and files tell of it."""

    def __init__(self) -> None:
        self.totals: defaultdict[str, float] = defaultdict(float)  # By account, and for STUDY.
        self.holds: dict[str, Record] = {}  # Those that are open, by id.
        self._held: defaultdict[str, list[str]] = defaultdict(list)  # Ids, by a request's key.
        self._ended: dict[str, float] = {}
        self._counted: dict[tuple[str, str], float] = {}

    def enter(self, account: str, record: Record) -> None:
        """Take in a line of an account's file: a hold, an update to one, or the end of a call."""
        call, cost = record["id"], record.get("cost", 0)
        if "update" in record:
            self.holds.get(call, {}).update(record["update"])
        elif "hold" not in record:
            self.holds.pop(call, None)
            self._ended[call] = max(cost, self._ended.get(call, 0))
            self._count(account, call, self._ended[call])
        elif call not in self._ended and call not in self.holds:
            self.holds[call] = record | {"account": account}
            for key in record["hold"]:
                self._held[key].append(call)
            self._count(account, call, cost)

    def _count(self, account: str, call: str, cost: float) -> None:
        for scope in (account, STUDY):
            if change := cost - self._counted.get((scope, call), 0):
                self.totals[scope] += change
                self._counted[scope, call] = cost

    def holds_on(self, key: str) -> list[Record]:
        """Return the open holds that name a request."""
        return [self.holds[call] for call in self._held.get(key, ()) if call in self.holds]

    def is_batched(self, key: str) -> bool:
        """Return whether a request is in a batch that is still open."""
        return any(hold["batch"] for hold in self.holds_on(key))
