"""All the caches of a study, and the budget that they share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from answerswap.calls.cache import Cache, Ledger, Record, records_in
from answerswap.settings.models import Model, Price


def prices_of(roles: Mapping[str, Mapping[str, Model]]) -> dict[str, Price]:
    """Return each model's price under the name of its cache, such as `monitors/judge`."""
    return {
        f"{role}/{name}": model.price
        for role, models in roles.items()
        for name, model in models.items()
        if model.price
    }


class Store:
    """The folder of caches. With no folder, nothing is read or written.

    Args:
        folder: Holds `ROLE/NAME.jsonl` for each model.
        budget: The most that all of them together may cost.
        prices: As `prices_of` gives them, for the models that other processes call.
    """

    def __init__(
        self, folder: Path | None, budget: float | None = None, prices: Mapping[str, Price] = {}
    ) -> None:
        self.folder, self.budget, self.prices = folder, budget, prices
        self.ledger = Ledger()
        self.caches: dict[str, Cache] = {}
        self.has_format_1 = False  # Among the files that `elsewhere` has read.
        self._indexes: dict[Path, dict[str, list[Record]]] = {}

    def cache(self, name: str, price: Price | None = None) -> Cache:
        """Return the cache with a name such as `monitors/judge`."""
        if name not in self.caches:
            path = self.folder and self.folder / f"{name}.jsonl"
            self.caches[name] = Cache(path, price or self.prices.get(name), self.ledger)
        return self.caches[name]

    @contextmanager
    def accounts(self) -> Iterator[None]:
        """Bring `ledger` up to date, and keep other processes from spending meanwhile."""
        with ExitStack() as stack:
            if self.folder and self.budget and self.folder.is_dir():
                stack.enter_context(FileLock(self.folder / ".budget.lock", poll_interval=0.002))
                for path in self.folder.glob("*/*.jsonl"):
                    self.cache(f"{path.parent.name}/{path.stem}").load()
            yield

    def elsewhere(self, own: Path | None) -> dict[str, list[Record]]:
        """Return the replies in the files beside `own`, by key: a renamed model's lie there."""
        if own and own not in self._indexes:
            index = self._indexes[own] = defaultdict(list)
            for path in sorted(set(own.parent.glob("*.jsonl")) - {own}):
                with path.open("rb") as file:
                    for record in records_in(path, file):
                        index[record.get("key") or record.get("run", "")].append(record)
                        self.has_format_1 |= record["format"] == 1
        return self._indexes[own] if own else {}
