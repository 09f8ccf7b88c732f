"""Every table and figure, and what it needs. Reading this list imports no pandas."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from answerswap.settings.audit import Settings
from answerswap.settings.conditions import LADDER, SWAPS

# What a study can have, besides its conditions.
STEP_LABELS, SCORES = "step labels", "a monitor with scores"
BASELINE, PANEL = "a baseline", "monitors that are averaged, and so no baseline"

Needs = tuple[tuple[str, ...], ...]  # Any one of the inner groups will do.
NOTHING: Needs = ((),)
A_SWAP: Needs = tuple(swap[:2] for swap in SWAPS)
BLIND_AND_CERT: Needs = (("BLIND", "CERT"),)
A_RUNG: Needs = tuple((name,) for name in (*LADDER, "STEP"))
TWO_RUNGS: Needs = tuple(("BLIND", name) for name in LADDER[1:])


def _with(needs: Needs, *more: str) -> Needs:
    return tuple((*group, *more) for group in needs)


LOCATING = _with(A_RUNG, STEP_LABELS)
GAINS = _with(BLIND_AND_CERT, STEP_LABELS)


@dataclass(frozen=True)
class Table:
    module: str  # Has a function of the table's name, which takes a Grid.
    keys: tuple[str, ...]  # The columns that name a row.
    needs: Needs = NOTHING

    @property
    def job(self) -> str:
        """The tables that one process makes together."""
        name = self.module.rpartition(".")[2]
        return name if name in ("contrasts", "performance") else "findings"


@dataclass(frozen=True)
class Figure:
    module: str  # In `figures`. It has a function of the figure's name.
    tables: tuple[str, ...]  # That function's arguments.
    needs: Needs
    caption: str


_BY_CONTRAST, _BY_CONDITION = ("contrast", "monitor"), ("condition", "monitor")
_BY_CELL = ("cell", "condition", "monitor")
TABLES = {
    "headlines": Table("analysis.headlines", ("monitor",)),
    "findings": Table("analysis.findings", _BY_CONTRAST),
    "score_shifts": Table("analysis.findings", _BY_CONTRAST),
    "planning": Table("analysis.findings", (*_BY_CONTRAST, "questions")),
    "thresholds": Table("analysis.scores", (*_BY_CONTRAST, "threshold"), ((SCORES,),)),
    "comparisons": Table("analysis.defences", ("monitor", "statistic"), ((BASELINE,),)),
    "defences": Table("analysis.defences", ("defence", *_BY_CELL), BLIND_AND_CERT),
    "break_even": Table(
        "analysis.defences", ("monitor",), _with(BLIND_AND_CERT, "CMATCH", "CCONFLICT")
    ),
    "contrasts": Table("analysis.contrasts", _BY_CONTRAST),
    "sign_tests": Table("analysis.contrasts", ("contrast",), ((PANEL,),)),
    "flag_rates": Table("analysis.contrasts", _BY_CELL, A_SWAP),
    "lost_diagnoses": Table("analysis.contrasts", ("monitor",), _with(GAINS, "CMATCH")),
    "invented_errors": Table(
        "analysis.contrasts", ("monitor",), (("CERT", "CCONFLICT", STEP_LABELS),)
    ),
    "summary": Table("analysis.performance", ("monitor", "condition")),
    "localization": Table("analysis.performance", _BY_CONDITION, LOCATING),
    "recall": Table("analysis.ladder", _BY_CELL, TWO_RUNGS),
    "interaction": Table("analysis.ladder", ("statistic", "monitor"), GAINS),
    "revision": Table(
        "analysis.ladder", ("change", *_BY_CELL), (("BLIND", "REVISE"), ("BLIND", "RCTRL"))
    ),
    "blind_and_certified": Table("analysis.ladder", _BY_CELL, BLIND_AND_CERT),
    "robustness": Table(
        "analysis.robustness", ("contrast", "check", "level"), _with(A_SWAP, PANEL)
    ),
    "design": Table("analysis.checks", ("generator",)),
    "coverage": Table("analysis.checks", _BY_CONDITION),
    "label_sources": Table("analysis.checks", ("source",)),
    "agreement": Table("analysis.checks", ("first", "second")),
    "consensus_localization": Table("analysis.checks", _BY_CONDITION, LOCATING),
    "length": Table("analysis.checks", ("cell", "other")),
    "categories": Table("analysis.checks", ("category", *_BY_CONDITION), LOCATING),
    "right_answers": Table("analysis.checks", _BY_CONDITION, LOCATING),
    "oracle": Table("analysis.checks", (), ((STEP_LABELS,),)),
    "interaction_panel": Table("published.tables", ("without",), _with(GAINS, PANEL)),
    "strong_monitors": Table("published.tables", ("monitor",), (("BLIND", "CMATCH"),)),
    "example": Table("published.tables", ("condition",)),
    "own_family": Table("published.tables", _BY_CONDITION, A_RUNG),
    "published_monitors": Table("published.tables", ("monitor",), (("CERT", "CMATCH"),)),
}

FIGURES = {
    "congruence": Figure(
        "swaps",
        ("flag_rates", "contrasts"),
        A_SWAP,
        "The same traces under different certified answers. The first panels show how often each"
        " monitor flags traces whose answer is wrong, and traces whose answer is right. The last"
        " shows the paired differences, with 95% intervals over questions.",
    ),
    "tradeoff": Figure(
        "remedies",
        ("contrasts", "summary", "published_monitors"),
        (("CERT", "CMATCH"),),
        "Sway against accuracy, with 95% intervals. Sway is the fall in flags when a wrong trace's"
        " own answer replaces the true one. A monitor that catches nothing is never swayed, so a"
        " good one lies at the bottom right.",
    ),
    "defences": Figure(
        "remedies",
        ("defences",),
        _with(BLIND_AND_CERT, "CMATCH"),
        "What each defence would have flagged, with 95% intervals. A defence helps if it still"
        " flags wrong traces under a misleading answer, and its price is paid in flags on traces"
        " whose answer is right.",
    ),
    "thresholds": Figure(
        "scores",
        ("thresholds", "contrasts"),
        _with((*A_SWAP, *BLIND_AND_CERT), SCORES),
        "Each contrast at every threshold that could turn a monitor's score into a flag, with 95%"
        " intervals for a lone monitor. A line that leaves zero anywhere shows scores that move.",
    ),
    "ladder": Figure(
        "ladder",
        ("summary",),
        TWO_RUNGS,
        "Balanced accuracy, and exact localization where steps are labelled, as the true answer is"
        " given with growing authority. Bars are 95% intervals.",
    ),
    "interaction": Figure(
        "ladder",
        ("recall",),
        GAINS,
        "Recall along the ladder where the final answer gives the error away (wrong) and where it"
        " does not (critical). Bars are 95% intervals.",
    ),
    "localization": Figure(
        "locating",
        ("localization",),
        LOCATING,
        "Where each monitor puts the first error, as shares of the traces with a labelled step."
        " A pass, an unusable reply and a flag with no step all count as missed.",
    ),
    "revision": Figure(
        "ladder",
        ("revision",),
        (("BLIND", "REVISE", "RCTRL"),),
        "How monitors revise a blind verdict with the answer (REVISE) and without it (RCTRL)."
        " Bars are 95% intervals; n counts the blind verdicts that could change.",
    ),
    "tolerance": Figure(
        "locating",
        ("localization",),
        _with(LOCATING, PANEL),
        "Localization to the exact step and to within one step, against flags placed at random,"
        " and the skill that remains once chance is taken out. Bars are 95% intervals.",
    ),
    "robustness": Figure(
        "swaps",
        ("robustness",),
        _with(A_SWAP, PANEL),
        "Each false-answer contrast under other defensible analyses, with 95% intervals. The grey"
        " line marks the main estimate.",
    ),
}


def features(
    settings: Settings, conditions: Collection[str], step_labels: bool, recorded_scores: bool
) -> list[str]:
    """Return all that a study has, in the words that `needs` uses."""
    scored = any(m.reply.kind not in ("word", "step") for m in settings.monitors.values())
    has = {STEP_LABELS: step_labels, SCORES: scored or recorded_scores}
    return [*conditions, BASELINE if settings.baseline else PANEL, *filter(has.get, has)]


def lacking(outputs: Mapping[str, Table | Figure], has: Collection[str]) -> dict[str, str]:
    """Return the outputs that a study with these features goes without, and what each needs."""
    gaps = {}
    for name, output in outputs.items():
        missing = [[need for need in group if need not in has] for group in output.needs]
        if all(missing):
            fewest = min(map(len, missing))
            options = dict.fromkeys(" and ".join(m) for m in missing if len(m) == fewest)
            gaps[name] = " or ".join(options)
    return gaps


def allowed(outputs: Mapping[str, Table | Figure], has: Collection[str]) -> list[str]:
    """Return the names of the outputs that a study with these features gets."""
    gaps = lacking(outputs, has)
    return [name for name in outputs if name not in gaps]


def skipped(has: Collection[str], tables: bool = True) -> list[str]:
    """Return sentences that name each figure, and each table, that the study goes without."""
    groups = defaultdict(list)
    for kind, gaps in (("figure", lacking(FIGURES, has)), ("table", lacking(TABLES, has))):
        for name, gap in gaps.items():
            if gap != BASELINE and (tables or kind == "figure"):
                groups[kind, gap].append(name)
    return [
        f"Skipped the {', '.join(names)} {kind}{'s: they need' if names[1:] else ': it needs'}"
        f" {gap}."
        for (kind, gap), names in groups.items()
    ]
