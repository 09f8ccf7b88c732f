"""The stages of a study, from its config: what both its jobs and `plan` and `check` do."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from answerswap.calls.caller import Caller, Work
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.planning import Plan
from answerswap.calls.store import Store
from answerswap.errors import InputError
from answerswap.labels.annotations import Annotations, read_annotations
from answerswap.labels.debate import debates, last_labels
from answerswap.labels.merge import Dispute, merge_labels
from answerswap.labels.standard import labelled
from answerswap.preparing import Prepared, prepare_labelled, store_in
from answerswap.published.claims import read_claims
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


def _caller(config: Config, account: str, store: Store) -> Caller:
    model = config.accounts[account]
    return Caller(account, model, Endpoint(model, store.budget), store)


def generating(config: Config, name: str, store: Store) -> Work[dict[str, Any]]:
    """Return one generator's work."""
    assert config.questions
    questions, _ = read_questions(config.questions, config.seed, config.pilot)
    return generation(_caller(config, f"generators/{name}", store), questions)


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
    debaters = [_caller(config, f"debaters/{name}", store) for name in config.debaters]
    return debates(debaters, intake.traces, config.debate_rounds)


def merging(
    intake: Intake, debate: Records, files: Iterable[Path]
) -> tuple[dict[str, Dispute], Annotations]:
    """Give the traces their merged labels, and return the disputes and what people saved."""
    people = read_annotations(files, {trace.text_hash: trace.n_steps for trace in intake.traces})
    return merge_labels(intake.traces, last_labels(debate), people.entries), people


def replayed(config: Config, store: Store) -> tuple[list[Plan[Any]], Prepared | None]:
    """Return the plans of the stages before the monitors, and the study if they are all cached."""
    planned: set[str] = set()
    plans = [Plan(generating(config, name, store), planned) for name in config.generators]
    if not all(plan.complete for plan in plans):
        return plans, None
    generated: list[Records] = [plan.results for plan in plans]
    intake, debate = loading(config, generated, bool(config.monitors), config.builds_labels), []
    if config.debaters:
        plans.append(Plan(debating(config, intake, store), planned))
        if not plans[-1].complete:
            return plans, None
        debate = plans[-1].results
    disputes = merging(intake, debate, config.annotation_files())[0] if config.builds_labels else {}
    intake = labelled(intake, config.seed, disputes)
    return plans, prepare_labelled(config, intake, source=config_path())


def prepared_study(config: Config, store: Store) -> Prepared:
    """Return the study with its labelled traces, without calling any model."""
    _, prepared = replayed(config, store)
    if not prepared:
        cause = "its traces are not labelled yet; first run `answerswap run DIR results/labels.csv`"
        raise InputError(config_path(), cause)
    return prepared


def prepared_outline(config: Config) -> Prepared:
    """Check all the input that exists before any job runs. Generated traces do not, yet."""
    if config.claims:
        read_claims(config.claims)
    if config.questions:
        read_questions(config.questions)
        return prepare_labelled(config, Intake(), source=config_path())
    intake = loading(config, [], bool(config.monitors), config.builds_labels)
    if config.builds_labels:
        merging(intake, [], config.annotation_files())
    return prepare_labelled(config, intake, source=config_path())
