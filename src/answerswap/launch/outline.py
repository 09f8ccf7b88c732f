"""What the Snakefile needs to know of a study, found while checking all of its input."""

from collections.abc import Collection

from answerswap.labels.standard import labelled_traces
from answerswap.study import paths
from answerswap.study.conditions import DEFAULT, WITH_PRIOR
from answerswap.study.config import Config
from answerswap.study.config_file import config_path
from answerswap.study.errors import InputError
from answerswap.study.fingerprint import fingerprint, remembered
from answerswap.tabular.text import check_file
from answerswap.traces.load import load_traces


def _check_files(config: Config) -> None:
    for name, monitor in config.monitors.items():
        try:
            monitor.sources()
        except (ImportError, OSError, SyntaxError) as error:
            raise InputError(config_path(), f"monitors.{name}.function: {error}") from None
    for file in config.input_files():
        check_file(file)
        if file.resolve().is_relative_to(paths.RESULTS.resolve()):
            raise InputError(file, f"runs overwrite {paths.RESULTS}/, so copy this input elsewhere")


def checked_conditions(config: Config) -> list[str]:
    """The study's conditions, once its input has passed. Unchanged input is not read again."""
    _check_files(config)
    key = fingerprint("launch", config.model_dump(), config.input_files())
    return remembered("checked", key, lambda: _check(config))


def _check(config: Config) -> list[str]:
    found: Collection[str] = DEFAULT
    if config.questions:
        from answerswap.traces.questions import read_questions

        read_questions(config)
    if config.traces and config.annotations:
        from answerswap.labels.annotations import read_annotations

        sizes = {trace.item: trace.n_steps for trace in load_traces(config).traces}
        read_annotations(config.annotation_files(), sizes)
    # Generated and debated traces do not exist yet.
    if config.traces:
        intake = load_traces(config) if config.debaters else labelled_traces(config)
        if config.recorded:
            from answerswap.verdicts.recorded import read_recorded

            found = set(read_recorded(config, intake)["condition"].unique())
    if config.claims:
        from answerswap.documents.claims import read_claims

        read_claims(config.claims)
    conditions = config.chosen(found)
    if config.monitors:
        _check_prompts(config, conditions)
    return conditions


def _check_prompts(config: Config, conditions: list[str]) -> None:
    from answerswap.verdicts.templates import Prompts

    framings = {name: config.definitions[name].framing for name in conditions}
    for name, framing in framings.items():
        if framing in WITH_PRIOR and "BLIND" not in conditions:
            raise InputError(config_path(), f"conditions: {name} revises BLIND, so add BLIND")
    for monitor in config.monitors.values():
        Prompts(config.prompts | monitor.prompts).check(framings.values())
