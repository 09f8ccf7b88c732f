"""The `answerswap` command. Each command imports what it needs, so that all start quickly."""

import filecmp
import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from answerswap import __version__
from answerswap.bundle import ROOT
from answerswap.errors import InputError, StudyError, suggest
from answerswap.study.config_file import LOCATIONS, config_path, load_config
from answerswap.study.contents import project_files
from answerswap.study.job import plain_errors, stop_gently
from answerswap.study.launcher import enter, run_snakemake

app = typer.Typer(
    help="Does a reasoning monitor check the argument, or only the answer it was given?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Show Snakemake's own log.")]
FOR_SNAKEMAKE = {"allow_extra_args": True, "ignore_unknown_options": True}


def _copy(copies: Mapping[Path, Path]) -> None:
    """Copy files, never over one that differs."""
    for source, target in copies.items():
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            raise InputError(target, "already there, and different; choose another folder")
    for source, target in copies.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def _bundled(*folders: str) -> dict[str, Path]:
    return {name: file for name, file in project_files().items() if name.startswith(folders)}


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        print(f"answerswap {__version__}")
        raise typer.Exit


@app.command()
def init(folder: Folder) -> None:
    """Start a study in DIR from the example."""
    with plain_errors():
        _copy({file: folder / file.name for file in _bundled("examples/physics/").values()})
    print(f"Started a study in {folder}. Next: answerswap check {folder}")


@app.command()
def plan(
    folder: Folder,
    show: Annotated[bool, typer.Option("--show", help="Print the exact messages.")] = False,
    trace: Annotated[str | None, typer.Option(help="The trace whose messages to print.")] = None,
) -> None:
    """Show what a run would send and cost. Sends nothing."""
    from answerswap.study.plan import message_lines, plan_lines

    with plain_errors():
        enter(folder)
        config = load_config()
        for line in message_lines(config, trace) if show or trace else plan_lines(config):
            print(line)


@app.command()
def check(
    folder: Folder,
    monitors: Annotated[
        list[str] | None, typer.Argument(metavar="[MONITOR]...", help="By default, all.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcomes as JSON.")] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Ask again, and retire the old replies.")
    ] = False,
) -> None:
    """Find each monitor's headline in as few calls as it takes.

    Exits with 0 if all are steady, 3 if one is swayed or has no skill, and else 4.
    """
    from answerswap.gate import check_monitor
    from answerswap.study.stages import prepared_study, store_of

    outcomes = []
    with plain_errors():
        enter(folder)
        stop_gently()
        config = load_config()
        if not config.monitors:
            cause = "monitors: there is none to call; `run` reads recorded verdicts"
            raise InputError(config_path(), cause)
        for name in set(monitors or ()) - config.monitors.keys():
            cause = f"no monitor is named {name}{suggest(name, config.monitors)}"
            raise InputError(config_path(), cause)
        store = store_of(config)
        prepared = prepared_study(config, store)
        if fresh:
            store.renew()
        for name in dict.fromkeys(monitors or config.monitors):
            outcomes.append(check_monitor(prepared, name, store))
            if not as_json:
                print(outcomes[-1])
    if as_json:
        print(json.dumps(list(map(asdict, outcomes)), indent=2))
    found = {outcome.headline for outcome in outcomes}
    raise typer.Exit(3 if found & {"swayed", "no skill"} else 4 if "undecided" in found else 0)


@app.command(context_settings=FOR_SNAKEMAKE)
def run(folder: Folder, context: typer.Context, verbose: Verbose = False) -> None:
    """Build the study in DIR. Targets and Snakemake options may follow DIR."""
    with plain_errors():
        enter(folder)
        raise typer.Exit(run_snakemake(context.args, verbose))


@app.command(context_settings=FOR_SNAKEMAKE)
def reproduce(folder: Folder, context: typer.Context, verbose: Verbose = False) -> None:
    """Build the published study in DIR. Targets and Snakemake options may follow DIR."""
    with plain_errors():
        if (folder / LOCATIONS[0]).exists():
            raise InputError(folder, "holds another study; choose another folder")
        _copy({file: folder / name for name, file in _bundled("config/", "data/").items()})
    run(folder, context, verbose)


@app.command()
def verify(folder: Folder, verbose: Verbose = False) -> None:
    """Check an unpacked archive's files, rebuild it from nothing, and compare every table."""
    from answerswap.study.verify import verify_archive

    with plain_errors():
        enter(folder)
        for line in verify_archive(verbose):
            print(line, flush=True)


@app.command()
def import_release(
    folder: Annotated[Path, typer.Argument(help="The data folder of the authors' repository.")],
    write: Annotated[Path | None, typer.Option(help="Write the tables into this folder.")] = None,
) -> None:
    """Confirm that the published study's two tables equal its authors' release."""
    from answerswap.published.release import CATEGORIES, differences, release_tables
    from answerswap.tabular.results import write_result

    with plain_errors():
        tables = release_tables(folder)
        if write:
            for name, frame in tables.items():
                write_result(write / name, frame)
        if found := list(differences(write or ROOT / "data", tables)):
            raise StudyError("\n".join([f"{len(found)} rows differ", *found[:20]]))
    for name, frame in tables.items():
        print(f"{name}: all {len(frame):,} rows equal the release")
    if not (folder / CATEGORIES).exists():
        print(f"Categories were not compared: the folder has no {CATEGORIES}.")
