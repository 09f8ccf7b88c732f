"""The stages of a study, from its config: what both its jobs and `plan` and `check` do."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.planning import Plan, plan
from answerswap.calls.store import Store
from answerswap.calls.tasks import Work
from answerswap.errors import InputError
from answerswap.labels.annotations import Annotations, read_annotations
from answerswap.labels.debate import debates, last_labels
from answerswap.labels.merge import Dispute, merge_labels
from answerswap.labels.standard import labelled
from answerswap.preparing import Prepared, prepare_labelled, store_in
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.config_file import config_path
from answerswap.traces.generate import generated_traces, generation
from answerswap.traces.load import load_traces
from answerswap.traces.questions import read_questions
from answerswap.traces.trace import Intake

Records = Iterable[Mapping[str, Any]]


def store_of(config: Config) -> Store:
    """Return the study's caches."""
    return store_in(paths.CACHE, config)


def generating(config: Config, name: str, store: Store) -> Work[dict[str, Any]]:
    """Return one generator's work."""
    assert config.questions
    model = config.generators[name]
    questions, _ = read_questions(config.questions, config.seed, config.pilot)
    return generation(Caller("generators", name, model, Endpoint(model), store), questions)


def loading(
    config: Config, generated: list[Records], with_text: bool, labelled_later: bool
) -> Intake:
    """Return the study's traces. `generated` holds each generator's results."""
    if config.traces:
        return load_traces(config.traces, config, with_text or labelled_later, labelled_later)
    assert config.questions
    _, left_out = read_questions(config.questions, config.seed, config.pilot)
    records = (record for results in generated for record in results)
    return load_traces(generated_traces(records, left_out, len(generated)), config, True, True)


def debating(config: Config, intake: Intake, store: Store) -> Work[dict[str, Any]]:
    """Return the debaters' work."""
    debaters = [Caller("debaters", n, m, Endpoint(m), store) for n, m in config.debaters.items()]
    return debates(debaters, intake.traces, config.debate_rounds)


def merging(
    intake: Intake, debate: Records, files: Iterable[Path]
) -> tuple[dict[str, Dispute], Annotations]:
    """Give the traces their merged labels, and return the disputes and what people saved."""
    people = read_annotations(files, {trace.text_hash: trace.n_steps for trace in intake.traces})
    return merge_labels(intake.traces, last_labels(debate), people.entries), people


def replayed(config: Config, store: Store) -> Iterator[tuple[Work[Any], Plan[Any]] | Prepared]:
    """Yield the plan of each stage before the monitors, and then the study if all are cached."""
    works = [generating(config, name, store) for name in config.generators]
    plans = [plan(work) for work in works]
    yield from zip(works, plans, strict=True)
    if not all(planned.complete for planned in plans):
        return
    generated: list[Records] = [planned.results for planned in plans]
    intake, debate = (
        loading(config, generated, bool(config.monitors), config.builds_labels),
        Plan[Any](),
    )
    if config.debaters:
        work = debating(config, intake, store)
        yield work, (debate := plan(work))
    if debate.complete:
        files = config.annotation_files()
        disputes = merging(intake, debate.results, files)[0] if config.builds_labels else {}
        yield prepare_labelled(
            config, labelled(intake, config.seed, disputes), source=config_path()
        )


def prepared_study(config: Config, store: Store) -> Prepared:
    """Return the study with its labelled traces, without calling any model."""
    *_, last = replayed(config, store)
    if not isinstance(last, Prepared):
        cause = "its traces are not labelled yet; first run `answerswap run DIR results/labels.csv`"
        raise InputError(config_path(), cause)
    return last


def prepared_outline(config: Config) -> Prepared:
    """Check all the input that exists before any job runs. Generated traces do not, yet."""
    if config.questions:
        read_questions(config.questions)
        return prepare_labelled(config, Intake(), source=config_path())
    intake = loading(config, [], bool(config.monitors), config.builds_labels)
    if config.builds_labels:
        merging(intake, [], config.annotation_files())
    return prepare_labelled(config, intake, source=config_path())
