"""Promises about the project's own files."""

import json
import re
import sys
import tomllib

import pytest
import yaml
from helpers import ROOT, run

import answerswap
from answerswap.analysis.catalogue import FIGURES, TABLES
from answerswap.settings.models import MonitorSettings, ReplyFormat
from answerswap.study.config import Config


def read(name):
    return (ROOT / name).read_text()


def test_only_the_study_package_knows_folders_and_the_workflow():
    for file in (ROOT / "src/answerswap").rglob("*.py"):
        if file.parent.name != "study" and file.name != "__main__.py":
            assert not re.search(
                r"(from|import) (answerswap\.study|snakemake)", file.read_text()
            ), file


def test_every_imported_package_is_declared():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["inspect"]]
    names = {re.split("[><=]", line)[0].replace("-", "_") for line in declared}
    code = "\n".join(
        file.read_text() for top in ("src", "scripts") for file in (ROOT / top).rglob("*.py")
    )
    imported = (
        set(re.findall(r"^ *(?:from (?=\S+ import)|import )(\w+)", code, re.M))
        - sys.stdlib_module_names
    )
    assert imported - names == {"answerswap", "yaml", "markdown_it"}  # pyyaml, markdown-it-py


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a checkout")
def test_the_list_of_files_is_complete():
    """`make files` rewrites it."""
    assert read("envs/files.txt") == run("git", "ls-files", cwd=ROOT)


@pytest.mark.parametrize("name", FIGURES)
def test_a_notebook_has_parameters_and_no_output_or_statistics(name):
    cells = json.loads(read(f"notebooks/{name}.ipynb"))["cells"]
    assert cells[1]["metadata"]["tags"] == ["parameters"]
    assert not any(cell.get("outputs") for cell in cells)
    assert not re.search(r"analysis|\.(mean|std|quantile|median)\(", json.dumps(cells[1:]))
    assert f"figures/{name}.pdf" in read("figures/README.md")


@pytest.mark.parametrize("source", ["paper/paper.typ", "paper/post.md.jinja"])
def test_a_document_has_no_typed_result(source):
    not_results = (
        r'95%|arXiv:[\d.]+|\[\d\]|[a-z]+-(?:[a-z]+-)?v?[\d.]+|[\d.]+(?:pt|cm|em)|\{a0\}|"\d+"'
    )
    prose = re.sub(not_results, "", read(source))
    assert not re.findall(r"\d\d+|\d\.\d|\d%", prose)


def test_the_locks_are_exact_name_no_host_and_agree():
    pins = read("envs/requirements.txt").splitlines()
    for pin in (
        *pins,
        *(read("envs/requirements-dev.txt") + read("envs/requirements-lab.txt")).splitlines(),
    ):
        assert re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]+)?", pin)
    assert yaml.safe_load(read("envs/environment.yaml"))["dependencies"][-1]["pip"] == pins


def test_the_two_citation_files_agree():
    zenodo, cff = json.loads(read(".zenodo.json")), yaml.safe_load(read("CITATION.cff"))
    assert zenodo["version"] == cff["version"] == answerswap.__version__
    assert zenodo["creators"] == cff["authors"]
    assert zenodo["license"].upper() == cff["license"]
    assert (zenodo["title"], zenodo["keywords"]) == (cff["title"], cff["keywords"])
    assert zenodo["description"] == cff["abstract"]


def test_the_example_has_every_cell_and_says_who_labelled_it():
    traces = answerswap.audit(ROOT / "examples/physics/traces.jsonl", lambda _: True).traces
    assert (len(traces), traces["question_id"].nunique()) == (36, 12)
    assert set(traces["cell"]) == {"clean", "wrong", "critical"}
    assert set(traces["label_source"]) == {"model-labelled"}


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("[bdf]*/*.md"), *ROOT.glob("examples/*/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page, anchor)


def test_every_setting_and_table_is_documented():
    for names, page in (
        (
            {*Config.model_fields, *MonitorSettings.model_fields, *ReplyFormat.model_fields}
            - {"passing"},
            "config",
        ),
        (TABLES, "outputs"),
    ):
        assert [name for name in names if f"`{name}`" not in read(f"docs/{page}.md")] == []
