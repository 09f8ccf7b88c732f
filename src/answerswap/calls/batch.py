"""A stage's tasks: answered from the cache, sent where they must be, or only counted."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Generic

from answerswap.calls.caller import Caller, Request, T, Task
from answerswap.calls.reply import CHARS_PER_TOKEN, Reply, Usage
from answerswap.study import paths
from answerswap.tabular.text import write_text

ASSUMED_REPLY_TOKENS = 500  # Until a pilot shows how much a model writes and reasons.


@dataclass
class Planned:
    caller: Caller
    kind: str
    cached: int = 0
    to_send: int = 0
    prompt_chars: int = 0
    open_questions: set[str] = field(default_factory=set)

    def usage(self) -> Usage:
        """Of the calls to send, projected from the replies that the study has so far."""
        if self.caller.backend.takes_argument:
            return Usage()
        replies = [reply for reply in self.caller.used() if reply.prompt_chars]
        if not replies:
            return Usage(
                self.prompt_chars / CHARS_PER_TOKEN, 0, self.to_send * ASSUMED_REPLY_TOKENS
            )
        used = sum((reply.usage for reply in replies), Usage())
        scale = self.prompt_chars / sum(reply.prompt_chars for reply in replies)
        output = used.output / len(replies) * self.to_send
        return Usage(used.input * scale, used.cached_input * scale, output)


@dataclass
class Batch(Generic[T]):
    callers: Sequence[Caller]
    tasks: Sequence[Task[T]]  # In order, with a question's tasks together.
    # Stands in for a missing reply in a plan. It leads to the most calls that a task can need.
    stand_in: Callable[[Request], str]

    def run(self) -> list[T]:
        """Every task's result. With all replies cached, this needs no key and no network."""
        with ExitStack() as stack:
            for caller in self.callers:
                stack.enter_context(caller.cache.writing())
            results = self.replay()
            pending = [position for position in range(len(self.tasks)) if position not in results]
            if pending:
                from answerswap.calls.dispatch import Dispatch

                live = Dispatch(self.callers, [self.tasks[i] for i in pending], len(results))
                asyncio.run(live.run())
                results |= {pending[i]: result for i, result in live.results.items()}
        for caller in self.callers:
            caller.refuse_hopeless()
            if unusable := caller.unusable():
                print(f"{caller.name}: {unusable}", file=sys.stderr)
            write_text(paths.usage(caller.role, caller.name), json.dumps(caller.provenance()))
        return [results[position] for position in range(len(self.tasks))]

    def replay(self) -> dict[int, T]:
        results = {}
        for position, task in enumerate(self.tasks):
            asking = task.start()
            try:
                request = next(asking)
                while reply := request.caller.cache.replies.get(request.key):
                    request = asking.send(reply)
            except StopIteration as end:
                results[position] = end.value
        return results

    def plan(self) -> list[Planned]:
        """What `run` would send. A reply that several tasks share counts once."""
        for caller in self.callers:
            caller.cache.load()
        rows: dict[tuple[Caller, str], Planned] = {}
        counted = set()
        for task in self.tasks:
            asking = task.start()
            try:
                request = next(asking)
                while True:
                    caller = request.caller
                    row = rows.setdefault((caller, task.kind), Planned(caller, task.kind))
                    reply = caller.cache.replies.get(request.key)
                    new = (caller, request.key) not in counted
                    counted.add((caller, request.key))
                    if reply:
                        row.cached += new
                    else:
                        row.to_send += new
                        row.prompt_chars += new * len(request.prompt)
                        row.open_questions.add(task.question_id)
                    request = asking.send(reply or Reply(self.stand_in(request)))
            except StopIteration:
                pass
        return list(rows.values())
