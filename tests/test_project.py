"""Promises about the project's own files."""

import json
import re

import pytest
import yaml
from answerswap.study.fingerprint import STAGES
from answerswap.study.models import Monitor
from answerswap.study.outputs import FIGURES, TABLES
from helpers import ROOT

import answerswap
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.traces.own_table import read_traces


def read(name):
    return (ROOT / name).read_text()


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_only_from_earlier_ones(stage):
    """What is rebuilt after an edit rests on this."""
    code = "".join(file.read_text() for file in (paths.PACKAGE / stage).rglob("*.py"))
    assert set(re.findall(r"from answerswap\.(\w+)", code)) <= set(
        STAGES[: STAGES.index(stage) + 1]
    )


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
    for pin in (*pins, *read("envs/requirements-dev.txt").splitlines()):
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
    traces = read_traces(ROOT / "examples/physics/traces.jsonl", labelled=True, with_text=True)
    assert (len(traces), len({trace.question_id for trace in traces})) == (36, 12)
    assert {trace.label.cell for trace in traces} == {"clean", "wrong", "critical"}
    assert {trace.label_source for trace in traces} == {"model-labelled"}


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("[bdf]*/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                assert anchor in [heading.replace(" ", "-") for heading in headings], (page, anchor)


def test_every_setting_and_table_is_documented():
    for names, page in (
        ({*Config.model_fields, *Monitor.model_fields}, "config"),
        (TABLES, "outputs"),
    ):
        assert [name for name in names if f"`{name}`" not in read(f"docs/{page}.md")] == []
