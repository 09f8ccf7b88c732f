"""Merge the sources of labels, and make the page and the tables for what is left to settle."""

from pathlib import Path

from answerswap.labels import labelling
from answerswap.labels.frame import source_agreement
from answerswap.labels.people import look_alikes, person
from answerswap.labels.standard import labelled
from answerswap.study.config import Config
from answerswap.study.job import named, run_job
from answerswap.study.stages import merging
from answerswap.tabular.results import write_result
from answerswap.tabular.text import records_of, write_text
from answerswap.traces.trace import Intake


def main(
    settings: Config, loaded: Path, debate: list[Path], annotations: list[Path], outputs: list[Path]
) -> None:
    intake, out = Intake.load(loaded), named(outputs)
    disputes, people = merging(
        intake, [r for file in debate for r in records_of(file)], annotations
    )
    traces, entries = intake.traces, people.entries
    labels = labelling.label_table(traces, disputes)
    write_result(out["labels"], labels)
    write_result(out["label_agreement"], source_agreement(labels))
    write_result(out["labellers"], labelling.labeller_table(traces, entries, settings.assignments))
    write_result(out["remarks"], remarks := labelling.remark_table(traces, entries))
    write_text(out["adjudicate"], labelling.labelling_page(traces, disputes))
    labelled(intake, settings.seed, disputes).save(out["labelled"])

    counts = labels["status"].value_counts()
    print(
        f"Labels: {', '.join(f'{n} {status}' for status, n in counts.items())}.",
        *people.notes,
        sep="\n",
    )
    if len(remarks):
        print(f"There are {len(remarks)} remarks and doubts to read in {out['remarks']}.")
    for pair in look_alikes({entry.name for entry in entries}):
        if not set(map(person, pair)) <= set(map(person, settings.assignments)):
            print(f"Are {' and '.join(pair)} one person? If so, give their files one name.")


run_job(main)
