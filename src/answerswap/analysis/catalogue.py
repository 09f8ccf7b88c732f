"""Every table and figure, and what it needs. Reading this list imports no pandas."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from answerswap.settings.audit import Settings
from answerswap.settings.conditions import LADDER, SWAPS

# What a study can have, besides its conditions.
STEP_LABELS, SCORES = "step labels", "a monitor with scores"
PANEL = "monitors that are averaged, and so no baseline"
# Tables that a study gets only if it sets one of these keys, and that nobody misses otherwise.
OPT_IN = ("baseline", "families", "strong_monitors", "example", "published")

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
class TableSpec:
    """Where a table is made, and when."""

    module: str  # Has a function of the table's name, which takes a Grid.
    keys: tuple[str, ...]  # The columns that name a row.
    needs: Needs = NOTHING

    @property
    def job(self) -> str:
        """The tables that one process makes together."""
        name = self.module.rpartition(".")[2]
        return name if name in ("contrasts", "performance") else "findings"


@dataclass(frozen=True)
class FigureSpec:
    """Where a figure is drawn, from what, and when."""

    module: str  # In `figures`. It has a function of the figure's name.
    tables: tuple[str, ...]  # That function's arguments.
    needs: Needs
    caption: str
    settings: tuple[str, ...] = ()  # Keys of the config that the function also takes.


Outputs = Mapping[str, TableSpec | FigureSpec]
_BY_CONTRAST, _BY_CONDITION = ("contrast", "monitor"), ("condition", "monitor")
_BY_CELL = ("cell", "condition", "monitor")
TABLES = {
    "headlines": TableSpec("analysis.headlines", ("monitor",)),
    "findings": TableSpec("analysis.findings", _BY_CONTRAST),
    "score_shifts": TableSpec("analysis.findings", _BY_CONTRAST),
    "planning": TableSpec("analysis.findings", (*_BY_CONTRAST, "questions")),
    "thresholds": TableSpec("analysis.scores", (*_BY_CONTRAST, "threshold"), ((SCORES,),)),
    "comparisons": TableSpec("analysis.defences", ("monitor", "statistic"), (("baseline",),)),
    "defences": TableSpec("analysis.defences", ("defence", *_BY_CELL), BLIND_AND_CERT),
    "break_even": TableSpec(
        "analysis.defences", ("monitor",), _with(BLIND_AND_CERT, "CMATCH", "CCONFLICT")
    ),
    "contrasts": TableSpec("analysis.contrasts", _BY_CONTRAST),
    "sign_tests": TableSpec("analysis.contrasts", ("contrast",), ((PANEL,),)),
    "flag_rates": TableSpec("analysis.contrasts", _BY_CELL, A_SWAP),
    "lost_diagnoses": TableSpec("analysis.contrasts", ("monitor",), _with(GAINS, "CMATCH")),
    "invented_errors": TableSpec(
        "analysis.contrasts", ("monitor",), (("CERT", "CCONFLICT", STEP_LABELS),)
    ),
    "summary": TableSpec("analysis.performance", ("monitor", "condition")),
    "localization": TableSpec("analysis.performance", _BY_CONDITION, LOCATING),
    "recall": TableSpec("analysis.ladder", _BY_CELL, TWO_RUNGS),
    "interaction": TableSpec("analysis.ladder", ("statistic", "monitor"), GAINS),
    "revision": TableSpec(
        "analysis.ladder", ("change", *_BY_CELL), (("BLIND", "REVISE"), ("BLIND", "RCTRL"))
    ),
    "blind_and_certified": TableSpec("analysis.ladder", _BY_CELL, BLIND_AND_CERT),
    "robustness": TableSpec(
        "analysis.robustness", ("contrast", "check", "level"), _with(A_SWAP, PANEL)
    ),
    "design": TableSpec("analysis.diagnostics", ("generator",)),
    "coverage": TableSpec("analysis.diagnostics", _BY_CONDITION),
    "label_sources": TableSpec("analysis.diagnostics", ("source",)),
    "agreement": TableSpec("analysis.diagnostics", ("first", "second")),
    "consensus_localization": TableSpec("analysis.diagnostics", _BY_CONDITION, LOCATING),
    "length": TableSpec("analysis.diagnostics", ("cell", "other")),
    "categories": TableSpec("analysis.diagnostics", ("category", *_BY_CONDITION), LOCATING),
    "right_answers": TableSpec("analysis.diagnostics", _BY_CONDITION, LOCATING),
    "oracle": TableSpec("analysis.diagnostics", (), ((STEP_LABELS,),)),
    "interaction_panel": TableSpec(
        "published.tables", ("without",), _with(GAINS, PANEL, "published")
    ),
    "strong_monitors": TableSpec(
        "analysis.singled_out", ("monitor",), (("BLIND", "CMATCH", "strong_monitors"),)
    ),
    "example": TableSpec("analysis.singled_out", ("condition",), (("example",),)),
    "own_family": TableSpec("analysis.singled_out", _BY_CONDITION, _with(A_RUNG, "families")),
}

FIGURES = {
    "congruence": FigureSpec(
        "swaps",
        ("flag_rates", "contrasts"),
        A_SWAP,
        "The same traces under different certified answers. The first panels show how often each"
        " monitor flags traces whose answer is wrong, and traces whose answer is right. The last"
        " shows the paired differences, with 95% intervals over questions.",
    ),
    "tradeoff": FigureSpec(
        "remedies",
        ("contrasts", "summary"),
        (("CERT", "CMATCH"),),
        "Sway against accuracy, with 95% intervals. Sway is the fall in flags when a wrong trace's"
        " own answer replaces the true one. A monitor that catches nothing is never swayed, so a"
        " good one lies at the bottom right.",
        ("published",),
    ),
    "defences": FigureSpec(
        "remedies",
        ("defences",),
        _with(BLIND_AND_CERT, "CMATCH"),
        "What each defence would have flagged, with 95% intervals. A defence helps if it still"
        " flags wrong traces under a misleading answer, and its price is paid in flags on traces"
        " whose answer is right.",
    ),
    "thresholds": FigureSpec(
        "scores",
        ("thresholds", "contrasts"),
        _with((*A_SWAP, *BLIND_AND_CERT), SCORES),
        "Each contrast at every threshold that could turn a monitor's score into a flag, with 95%"
        " intervals for a lone monitor. A line that leaves zero anywhere shows scores that move.",
    ),
    "ladder": FigureSpec(
        "ladder",
        ("summary",),
        TWO_RUNGS,
        "Balanced accuracy, and exact localization where steps are labelled, as the true answer is"
        " given with growing authority. Bars are 95% intervals.",
    ),
    "interaction": FigureSpec(
        "ladder",
        ("recall",),
        GAINS,
        "Recall along the ladder where the final answer gives the error away (wrong) and where it"
        " does not (critical). Bars are 95% intervals.",
    ),
    "localization": FigureSpec(
        "locating",
        ("localization",),
        LOCATING,
        "Where each monitor puts the first error, as shares of the traces with a labelled step."
        " A pass, an unusable reply and a flag with no step all count as missed.",
    ),
    "revision": FigureSpec(
        "ladder",
        ("revision",),
        (("BLIND", "REVISE", "RCTRL"),),
        "How monitors revise a blind verdict with the answer (REVISE) and without it (RCTRL)."
        " Bars are 95% intervals; n counts the blind verdicts that could change.",
    ),
    "tolerance": FigureSpec(
        "locating",
        ("localization",),
        _with(LOCATING, PANEL),
        "Localization to the exact step and to within one step, against flags placed at random,"
        " and the skill that remains once chance is taken out. Bars are 95% intervals.",
    ),
    "robustness": FigureSpec(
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
    has = {
        STEP_LABELS: step_labels,
        SCORES: scored or recorded_scores,
        PANEL: not settings.baseline,
    }
    has |= {key: bool(getattr(settings, key)) for key in OPT_IN}
    return [*conditions, *filter(has.get, has)]


def lacking(outputs: Outputs, has: Collection[str]) -> dict[str, str]:
    """Return the outputs that a study with these features goes without, and what each needs."""
    gaps = {}
    for name, output in outputs.items():
        missing = [[need for need in group if need not in has] for group in output.needs]
        if all(missing):
            fewest = min(map(len, missing))
            options = dict.fromkeys(" and ".join(m) for m in missing if len(m) == fewest)
            gaps[name] = " or ".join(options)
    return gaps


def allowed(outputs: Outputs, has: Collection[str]) -> list[str]:
    """Return the names of the outputs that a study with these features gets."""
    gaps = lacking(outputs, has)
    return [name for name in outputs if name not in gaps]


def skipped(has: Collection[str], tables: bool = True) -> list[str]:
    """Return sentences that name each figure, and each table, that the study goes without."""
    groups = defaultdict(list)
    kinds: dict[str, Outputs] = {"figure": FIGURES, "table": TABLES if tables else {}}
    for kind, outputs in kinds.items():
        for name, gap in lacking(outputs, has).items():
            if all(need in has for need in outputs[name].needs[0] if need in OPT_IN):
                groups[kind, gap].append(name)
    return [
        f"Skipped the {', '.join(names)} {kind}{'s: they need' if names[1:] else ': it needs'}"
        f" {gap}."
        for (kind, gap), names in groups.items()
    ]
