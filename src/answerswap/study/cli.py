"""The `answerswap` command."""

import filecmp
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from answerswap.errors import InputError, StudyError, plain_errors
from answerswap.launch.launcher import enter, run_snakemake
from answerswap.study import paths
from answerswap.study.config_file import LOCATIONS, load_config

app = typer.Typer(
    help="Does a reasoning monitor check the argument, or only the answer it was given?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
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


@app.command()
def init(folder: Folder) -> None:
    """Start a study in DIR from the example."""
    example = paths.workflow_root() / "examples" / "physics"
    with plain_errors():
        _copy({file: folder / file.name for file in paths.files_under(example)})
    print(f"Started a study in {folder}. Next: answerswap run {folder}")


@app.command()
def plan(folder: Folder) -> None:
    """Show what a run would send and cost. Sends nothing."""
    from answerswap.launch.plan import plan_lines

    with plain_errors():
        enter(folder)
        for line in plan_lines(load_config()):
            print(line)


@app.command(context_settings=FOR_SNAKEMAKE)
def run(folder: Folder, context: typer.Context) -> None:
    """Build the study in DIR. Targets and Snakemake options may follow DIR."""
    with plain_errors():
        enter(folder)
        raise typer.Exit(run_snakemake(context.args))


@app.command(context_settings=FOR_SNAKEMAKE)
def reproduce(folder: Folder, context: typer.Context) -> None:
    """Build the published study in DIR. Targets and Snakemake options may follow DIR."""
    root = paths.workflow_root()
    files = [file for name in ("config", "data") for file in paths.files_under(root / name)]
    with plain_errors():
        if (folder / LOCATIONS[0]).exists():
            raise InputError(folder, "holds another study; choose another folder")
        _copy({file: folder / file.relative_to(root) for file in files})
    run(folder, context)


@app.command()
def verify(folder: Folder) -> None:
    """Check an unpacked archive's checksums, rebuild it, and compare the numbers."""
    from answerswap.archive.verify import check_checksums, compare_with_frozen

    with plain_errors():
        enter(folder)
        print(check_checksums())
        if status := run_snakemake([]):
            raise typer.Exit(status)
        print(compare_with_frozen())


@app.command()
def import_release(
    folder: Annotated[Path, typer.Argument(help="The data folder of the authors' repository.")],
    write: Annotated[Path | None, typer.Option(help="Write the tables into this folder.")] = None,
) -> None:
    """Confirm that the published study's two tables equal its authors' release."""
    from answerswap.tabular.results import write_result
    from answerswap.verdicts.release import CATEGORIES, differences, release_tables

    with plain_errors():
        tables = release_tables(folder)
        if write:
            for name, frame in tables.items():
                write_result(write / name, frame)
        if found := list(differences(write or paths.workflow_root() / "data", tables)):
            raise StudyError("\n".join([f"{len(found)} rows differ", *found[:20]]))
    for name, frame in tables.items():
        print(f"{name}: all {len(frame):,} rows equal the release")
    if not (folder / CATEGORIES).exists():
        print(f"Categories were not compared: the folder has no {CATEGORIES}.")
