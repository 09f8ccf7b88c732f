"""Choosing which verdicts to ask for next, and telling when they settle a headline."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from answerswap.analysis.betting import ConfidenceSequence
from answerswap.analysis.headlines import SKILL_CONDITIONS, Interval, Shift, decide
from answerswap.hashing import digest
from answerswap.monitors.eligibility import can_take
from answerswap.monitors.monitor import Pair, Row
from answerswap.settings.audit import Settings
from answerswap.settings.conditions import CELLS, RIGHT, SOURCES, Condition, Contrast
from answerswap.traces.trace import Trace

# The chance of a false `swayed`: for each side of the first contrast's flags, and for all the rest.
FIRST_ALPHA, OTHER_ALPHA = 0.02, 0.01
LIMIT_ALPHA = 0.025  # For each limit that a `steady` or a `no skill` rests on.
PROMISING = 2  # Margins that a shift must seem to reach to be followed up alone.
# Questions after which a contrast that shows nothing gives way: the first, and each other.
FIRST_LOOK, OTHER_LOOKS = 14, 4

Verdicts = dict[tuple[str, str], Row | None]  # By trace id and condition.


@dataclass
class _Mean:
    """The mean of one value for each question, with an interval for each purpose."""

    lowest: float
    alpha: float
    values: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.strict = ConfidenceSequence(self.lowest, self.alpha)
        self.plain = ConfidenceSequence(self.lowest, LIMIT_ALPHA)

    def add(self, least: float, most: float) -> None:
        """A missing verdict leaves a range, so it can only widen the intervals."""
        self.values += [least] * (least == most)
        self.strict.add(least, most)
        self.plain.add(least, most)

    @property
    def size(self) -> Interval:
        mean = sum(self.values) / len(self.values) if self.values else math.nan
        return Interval(mean, min(self.plain.low, mean), max(self.plain.high, mean))

    def finding(self, margin: float) -> str:
        if self.strict.low >= margin or self.strict.high <= -margin:
            return "effect"
        within = -margin < self.plain.low <= self.plain.high < margin
        return "no effect" if within else "too few questions"


class _Stream:
    """One contrast, on one trace of each question that can take it, in seeded order."""

    def __init__(
        self, contrast: Contrast, traces: list[Trace], alphas: tuple[float, float]
    ) -> None:
        self.contrast, self.traces, self.asked = contrast, traces, 0
        self.flags, self.scores = _Mean(-1, alphas[0]), _Mean(-1, alphas[1])

    def add(self, first: Row | None, second: Row | None) -> None:
        (a_least, a_most), (b_least, b_most) = _flag_range(first), _flag_range(second)
        self.flags.add(a_least - b_most, a_most - b_least)
        a, b = (row["error_confidence"] if row else None for row in (first, second))
        if a is not None and b is not None:
            self.scores.add((a - b) / 100, (a - b) / 100)

    def means(self) -> dict[str, _Mean]:
        scoring = 2 * len(self.scores.values) > self.asked
        return {"flags": self.flags} | ({"scores": self.scores} if scoring else {})

    def lead(self) -> float:
        """The largest shift so far, drawn a little towards none."""
        return max(abs(sum(mean.values)) / (self.asked + 1) for mean in self.means().values())


def _flag_range(row: Row | None) -> tuple[int, int]:
    return (int(row["has_error"]),) * 2 if row and row["status"] == "ok" else (0, 1)


def _one_per_question(traces: Sequence[Trace], seed: int) -> list[Trace]:
    chosen: dict[str, Trace] = {}
    for trace in traces:
        other = chosen.setdefault(trace.question_id, trace)
        if other is not trace and digest(seed, trace.trace_id) < digest(seed, other.trace_id):
            chosen[trace.question_id] = trace
    return list(chosen.values())


class Sequential:
    """Decides which verdicts to ask for next, and whether those so far settle the headline."""

    def __init__(
        self, traces: Sequence[Trace], settings: Settings, conditions: Mapping[str, Condition]
    ) -> None:
        self.settings, self.conditions = settings, conditions
        self.verdicts: Verdicts = {}
        seed = settings.seed
        groups = [(c, _one_per_question(own, seed)) for c, own in self._groups(traces) if own]
        rest = OTHER_ALPHA / (4 * len(groups) or 1)
        self.streams = [
            _Stream(*group, (rest if n else FIRST_ALPHA, rest)) for n, group in enumerate(groups)
        ]
        # Accuracy: for each condition, flags on erroneous traces and passes on the others.
        self._halves: dict[tuple[str, bool], tuple[_Mean, list[Trace]]] = {}
        for name in filter(conditions.__contains__, SKILL_CONDITIONS):
            takers = [trace for trace in traces if can_take(trace, conditions[name])]
            for erroneous in (True, False):
                half = [trace for trace in takers if (trace.cell in CELLS[:2]) == erroneous]
                self._halves[name, erroneous] = _Mean(0, LIMIT_ALPHA), _one_per_question(half, seed)
        self._counted = dict.fromkeys(self._halves, 0)

    def _groups(self, traces: Sequence[Trace]) -> Iterator[tuple[Contrast, list[Trace]]]:
        contrasts = self.settings.contrasts_among(self.conditions, (*CELLS, RIGHT))
        for contrast in filter(self.settings.changes_the_answer, contrasts):
            sides = [self.conditions[name] for name in contrast[:2]]
            own = [trace for trace in traces if contrast.cell in ("", trace.cell)]
            own = [trace for trace in own if all(can_take(trace, side) for side in sides)]
            conflicts = [side.answer == "conflicting" for side in sides]
            if not any(conflicts):
                yield contrast, own
                continue
            found = [s for s in SOURCES if any(trace.conflicting_source == s for trace in own)]
            for source in found:
                named = "" if source == found[0] else source  # The main source goes unnamed.
                first, second = (named if conflict else "" for conflict in conflicts)
                takers = [trace for trace in own if trace.conflicting_source == source]
                yield contrast._replace(sources=(first, second)), takers

    def shifts(self) -> list[Shift]:
        return [
            Shift(s.contrast, measure, mean.size, s.asked, mean.finding(self.settings.margin), own)
            for s in self.streams
            for own in [any(self.conditions[name].answer == "own" for name in s.contrast[:2])]
            for measure, mean in s.means().items()
        ]

    def accuracy(self) -> dict[str, Interval]:
        halves = {key: mean.size for key, (mean, _) in self._halves.items() if mean.values}
        return {
            name: Interval(
                *((a + b) / 2 for a, b in zip(halves[name, True], halves[name, False], strict=True))
            )
            for name in SKILL_CONDITIONS
            if (name, True) in halves and (name, False) in halves
        }

    def settled(self) -> tuple[str, str] | None:
        """Return the headline and its reason, if no further verdict is needed."""
        shifts = self.shifts()
        headline, why = decide(shifts, self.accuracy(), self.settings.margin)
        unmoved = all(shift.finding == "no effect" for shift in shifts)
        is_settled = headline == "swayed" or (unmoved and headline != "undecided")
        return (headline, why) if is_settled else None

    def step(self, ask: Callable[[list[Pair]], bool]) -> bool:
        """Ask for the next few verdicts. Return False if there are none left, or `ask` does."""
        margin = self.settings.margin
        open_streams = [
            s
            for s in self.streams
            if s.asked < len(s.traces)
            and any(m.finding(margin) != "no effect" for m in s.means().values())
        ]
        # Follow the first contrast that looks swayed, a question or two at a time.
        looks = {s: FIRST_LOOK if s is self.streams[0] else OTHER_LOOKS for s in open_streams}
        leads = [s for s in open_streams if s.asked < looks[s] or s.lead() > PROMISING * margin]
        if leads:
            counts = {leads[0]: max(OTHER_LOOKS - leads[0].asked, 1, leads[0].asked // 10)}
        else:
            counts = {s: max(2, s.asked // 8) for s in open_streams}
        batches = {s: s.traces[s.asked : s.asked + count] for s, count in counts.items()}
        pairs = [(t, name) for s in batches for t in batches[s] for name in s.contrast[:2]]
        if not pairs and all(shift.finding == "no effect" for shift in self.shifts()):
            for (name, erroneous), (_, own) in self._halves.items():
                pairs += [(trace, name) for trace in own[self._counted[name, erroneous] :][:8]]
        if not (pairs and ask(pairs)):
            return False
        for stream, batch in batches.items():
            stream.asked += len(batch)
            for trace in batch:
                stream.add(*(self.verdicts[trace.trace_id, name] for name in stream.contrast[:2]))
        for (name, erroneous), (mean, own) in self._halves.items():
            for trace in own[self._counted[name, erroneous] :]:
                if (trace.trace_id, name) not in self.verdicts:
                    break
                least, most = _flag_range(self.verdicts[trace.trace_id, name])
                mean.add(*((least, most) if erroneous else (1 - most, 1 - least)))
                self._counted[name, erroneous] += 1
        return True
