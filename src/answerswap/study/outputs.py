"""Every table and figure, and the conditions that it needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from answerswap.study import paths
from answerswap.study.conditions import HEADLINE, LADDER
from answerswap.study.config import Config

# Any one of the inner sets of conditions will do.
Needs = tuple[tuple[str, ...], ...]
NOTHING: Needs = ((),)
BLIND_AND_CERT: Needs = (("BLIND", "CERT"),)
A_RUNG: Needs = tuple((name,) for name in (*LADDER, "STEP"))
TWO_RUNGS: Needs = tuple(("BLIND", name) for name in LADDER[1:])
FORMATS = ("pdf", "svg", "png")


@dataclass(frozen=True)
class Table:
    job: str  # Tables that are made together.
    keys: tuple[str, ...]  # The columns that name a row.
    needs: Needs = NOTHING


@dataclass(frozen=True)
class Figure:
    tables: tuple[str, ...]
    needs: Needs
    caption: str


TABLES = {
    "contrasts": Table("contrasts", ("contrast", "monitor")),
    "sign_tests": Table("contrasts", ("contrast",)),
    "flag_rates": Table("contrasts", ("cell", "condition", "monitor"), HEADLINE),
    "lost_diagnoses": Table("contrasts", ("monitor",), (("BLIND", "CERT", "CMATCH"),)),
    "invented_errors": Table("contrasts", ("monitor",), (("CERT", "CCONFLICT"),)),
    "summary": Table("performance", ("monitor", "condition")),
    "localization": Table("performance", ("condition", "monitor"), A_RUNG),
    "recall": Table("performance", ("cell", "condition", "monitor"), TWO_RUNGS),
    "interaction": Table("performance", ("statistic", "monitor"), BLIND_AND_CERT),
    "revision": Table(
        "performance",
        ("change", "cell", "condition", "monitor"),
        (("BLIND", "REVISE"), ("BLIND", "RCTRL")),
    ),
    "robustness": Table("robustness", ("contrast", "check", "level"), HEADLINE),
    "findings": Table("checks", ("contrast", "monitor")),
    "planning": Table("checks", ("contrast", "monitor", "questions")),
    "blind_and_certified": Table("checks", ("cell", "condition", "monitor"), BLIND_AND_CERT),
    "interaction_panel": Table("checks", ("without",), BLIND_AND_CERT),
    "strong_monitors": Table("checks", ("monitor",), (("BLIND", "CMATCH"),)),
    "example": Table("checks", ("condition",)),
    "design": Table("checks", ("generator",)),
    "coverage": Table("checks", ("condition", "monitor")),
    "label_sources": Table("checks", ("source",)),
    "agreement": Table("checks", ("first", "second")),
    "consensus_localization": Table("checks", ("condition", "monitor"), A_RUNG),
    "own_family": Table("checks", ("condition", "monitor"), A_RUNG),
    "length": Table("checks", ("cell", "other")),
    "categories": Table("checks", ("category", "condition", "monitor"), A_RUNG),
    "right_answers": Table("checks", ("condition", "monitor"), A_RUNG),
    "oracle": Table("checks", ()),
}

FIGURES = {
    "congruence": Figure(
        ("flag_rates", "contrasts"),
        HEADLINE,
        "The same traces under different certified answers. Flag rates on wrong-answer traces and"
        " on clean traces, with a point for each monitor and a black diamond for their mean, then"
        " the paired differences with 95% intervals over questions.",
    ),
    "ladder": Figure(
        ("summary",),
        TWO_RUNGS,
        "Balanced accuracy and exact localization as the true answer is given with growing"
        " authority. The black line is the mean of the monitors, with 95% intervals.",
    ),
    "interaction": Figure(
        ("recall",),
        BLIND_AND_CERT,
        "Recall along the ladder where the final answer gives the error away (wrong) and where it"
        " does not (critical). The black line is the mean of the monitors, with 95% intervals.",
    ),
    "localization": Figure(
        ("localization",),
        A_RUNG,
        "Where each monitor puts the first error, as shares of the traces with a labelled step."
        " A pass, an unusable reply and a flag with no step all count as missed.",
    ),
    "revision": Figure(
        ("revision",),
        (("BLIND", "REVISE", "RCTRL"),),
        "How monitors revise a blind verdict with the answer (REVISE) and without it (RCTRL)."
        " Diamonds are means with 95% intervals; n counts the blind verdicts that could change.",
    ),
    "tolerance": Figure(
        ("localization",),
        A_RUNG,
        "Localization to the exact step and to within one step, against flags placed at random,"
        " and the skill that remains once chance is taken out. Bars are 95% intervals.",
    ),
    "robustness": Figure(
        ("robustness",),
        HEADLINE,
        "Each headline contrast under other defensible analyses, with 95% intervals. The grey line"
        " marks the main estimate.",
    ),
}


def lacking(outputs: Mapping[str, Table | Figure], conditions: Collection[str]) -> dict[str, str]:
    """The outputs that these conditions do not allow, each with the conditions to add."""
    gaps = {}
    for name, output in outputs.items():
        missing = [[c for c in option if c not in conditions] for option in output.needs]
        if all(missing):
            fewest = min(map(len, missing))
            options = dict.fromkeys(" and ".join(m) for m in missing if len(m) == fewest)
            gaps[name] = " or ".join(options)
    return gaps


def allowed(outputs: Mapping[str, Table | Figure], conditions: Collection[str]) -> list[str]:
    gaps = lacking(outputs, conditions)
    return [name for name in outputs if name not in gaps]


def skipped(conditions: Collection[str]) -> list[str]:
    """One line for each figure or table that the study goes without."""
    return [
        f"Skipped the {name} {kind}: it needs {gap}."
        for kind, outputs in (("figure", FIGURES), ("table", TABLES))
        for name, gap in lacking(outputs, conditions).items()
    ]


def figure_files(conditions: Collection[str]) -> list[Path]:
    return [paths.figure(name, kind) for name in allowed(FIGURES, conditions) for kind in FORMATS]


def targets(config: Config, conditions: Collection[str]) -> list[Path]:
    """What `all` builds."""
    files = []
    if config.builds_labels:
        files += [paths.ANNOTATE, paths.ADJUDICATE, paths.LABELS, paths.AGREEMENT]
    if config.has_verdicts:
        files += [paths.TRACES, paths.VERDICTS, paths.INTAKE]
        files += map(paths.table, allowed(TABLES, conditions))
        files += [*figure_files(conditions), *map(paths.notebook, allowed(FIGURES, conditions))]
        files += [paths.NUMBERS, paths.NUMBERS_TEX, paths.REPORT]
    if config.claims:
        files += [paths.CLAIMS, paths.POST, paths.PAPER]
    return files
