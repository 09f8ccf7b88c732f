"""Files as people save them, and files that must be refused."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from helpers import prepared, write_study
from hypothesis import given
from hypothesis import strategies as st
from loopback import made_up_traces

from answerswap import InputError, audit
from answerswap.settings.audit import TraceFile
from answerswap.tabular import text
from answerswap.tabular.names import snake_case
from answerswap.tabular.results import read_result, write_result
from answerswap.traces.own_table import read_trace_table, traces_in
from answerswap.traces.trace import Label

TRACES = "trace_id,question_id,answer_correct,first_error_step,n_steps\n007,NA,1,,3\né8,q,0,2,3\n"
VERDICTS = "trace_id,monitor,condition,has_error,first_error_step\n007,m,CERT,0,\né8,m,CERT,1,2\n"
CONFIG = "traces: traces.csv\nrecorded: verdicts.csv\n"
EXPECTED = [("007", "NA", Label(True, None), 3), ("é8", "q", Label(False, 2), 3)]


def traces_of(path):
    return traces_in(read_trace_table(TraceFile(path=path))).traces


def read(path):
    traces = traces_of(path)
    return [(t.trace_id, t.question_id, t.label, t.n_steps) for t in traces]


@given(
    separator=st.sampled_from([",", ";", "\t", "|", ", "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n", ",,\n"]),
    title=st.sampled_from(["", "My labels, second try\n\n", "sep=;\n", ",,,,\n"]),
    header=st.sampled_from([str, str.upper, lambda h: h.replace("_", " ").title()]),
    truth=st.sampled_from([("1", "0"), ("TRUE", "FALSE"), ("yes", "No"), ("1.0", "0.0")]),
    step=st.sampled_from(["2", "2.0", " 2 ", '"2"']),
    none=st.sampled_from(["", "NA", "null"]),
)
def test_any_way_of_saving_gives_the_clean_result(
    tmp_path_factory, separator, encoding, ending, title, header, truth, step, none
):
    rows = [header(TRACES.split()[0]), f"007,NA,{truth[0]},{none},3", f"é8,q,{truth[1]},{step},3"]
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(
        (title + (ending.join(rows) + ending).replace(",", separator)).encode(encoding)
    )
    assert read(path) == EXPECTED


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "json", "csv"])
def test_every_format_that_pandas_writes(tmp_path, suffix):
    frame, path = pd.DataFrame(made_up_traces(2)), tmp_path / f"traces.{suffix}"
    frame["trace_id"] = [f"00{n}" for n in range(6)]
    {
        "xlsx": lambda: frame.to_excel(path, startrow=2),
        "parquet": lambda: frame.to_parquet(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records", indent=2),
        "csv": lambda: frame.to_csv(path),
    }[suffix]()
    traces = traces_of(path)
    assert [trace.trace_id for trace in traces] == frame["trace_id"].tolist()
    assert [trace.steps for trace in traces] == frame["steps"].tolist()
    assert [trace.cell for trace in traces] == ["clean", "wrong", "critical"] * 2


@pytest.mark.filterwarnings("ignore:Cell contents too long")
@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("first_error_step", "#N/A", "is '#N/A'"),
        ("steps", "1. a\n2. b" + "c" * 40_000, "was cut at Excel's limit"),
    ],
    ids=["failed formula", "long trace"],
)
def test_what_a_workbook_has_lost_is_refused(tmp_path, column, cell, cause):
    rows, path = made_up_traces(1), tmp_path / "traces.xlsx"
    rows[2][column] = cell
    pd.DataFrame(rows).to_excel(path)
    with pytest.raises(InputError, match=f"row 4: {column} {cause}"):
        read(path)


def test_a_name_is_the_same_however_its_accents_are_encoded():
    assert snake_case("Zoe\N{COMBINING DIAERESIS} A") == snake_case("Zoë A") == "zoë_a"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("traces.csv", "first_error_step", "first_err", "header: no column named first_error_step"),
        ("traces.csv", "é8", "007", "row 3: duplicate of row 2: trace_id '007'"),
        ("traces.csv", "0,2,3", "0,4,3", "row 3: first_error_step 4 is outside steps 1 to 3"),
        ("traces.csv", "0,2,3", "0,0,3", "row 3: first_error_step 0 is outside"),
        (
            "traces.csv",
            "0,2,3",
            "0,2.5,3",
            "row 3: first_error_step is '2.5', which is not a whole",
        ),
        ("traces.csv", "0,2,3", "0,2,1.000", "row 3: n_steps is '1.000'"),
        ("traces.csv", "0,2,3", "0,2,3000", "row 3: the trace has 3,000 steps, over the limit"),
        ("traces.csv", "NA,1", "NA,", "row 2: answer_correct is empty"),
        ("traces.csv", "NA,1", "NA,maybe", "row 2: answer_correct is 'maybe'"),
        ("traces.csv", "\né8,q", "\n\né8,q,extra", "row 4: more cells than the header"),
        ("traces.csv", "é8", '"é8', "row 3: a quote never closes"),
        ("verdicts.csv", "é8", "8", "row 3: unknown trace '8'"),
        ("verdicts.csv", "é8", "007", "row 3: duplicate of row 2"),
        ("verdicts.csv", "CERT,1", "CRET,1", "row 3: unknown condition 'CRET'; did you mean CERT"),
        ("verdicts.csv", "1,2", "1,4", "row 3: first_error_step 4 is outside trace"),
        ("verdicts.csv", "007,m", "007,mean", "row 2: the name mean is taken"),
        (
            "config.yaml",
            "recorded",
            "recordd",
            "line 2: recordd: unknown key; did you mean recorded",
        ),
        ("config.yaml", "recorded", "traces", "line 2: traces is set twice"),
        ("config.yaml", "recorded", "conditions: [NOPE]\nrecorded", "line 2: conditions: unknown"),
        ("config.yaml", "recorded", "bootstrap:\n  sede: 1\nrecorded", "line 3: bootstrap.sede"),
        ("verdicts.csv", "é8,m", "é8,M", "row 3: monitor 'M' differs from 'm' in row 2 only in"),
        ("traces.csv", "é8,q", "é8,na", "row 3: question_id 'na' differs from 'NA'"),
        ("traces.csv", ",n_steps", ",n_steps,N steps", "header: two columns are named n_steps"),
        ("config.yaml", "recorded:", "\trecorded:", "line 2: not valid YAML"),
    ],
)
def test_bad_input_names_file_row_and_cause(folder, name, old, new, message):
    files = {"traces.csv": TRACES, "verdicts.csv": VERDICTS, "config.yaml": CONFIG}
    for file, content in files.items():
        Path(file).write_text(content.replace(old, new) if file == name else content)
    with pytest.raises(InputError) as refusal:
        prepared()
    assert str(refusal.value).startswith(f"{name}, {message}")


@pytest.mark.parametrize(
    "setting",
    [{"api_key_env": "sk-secret"}, {"api_key": "sk-secret"}, {"base_url": "http://u:sk-secret@h"}],
)
def test_a_key_in_the_config_is_refused_and_not_repeated(folder, setting):
    model = {"model": "m", "base_url": "http://127.0.0.1:1"} | setting
    write_study(folder, made_up_traces(1), monitors={"judge": model})
    with pytest.raises(InputError, match=next(iter(setting))) as refusal:
        prepared()
    assert "secret" not in str(refusal.value)


def test_ambiguous_and_oversized_files_are_refused(tmp_path, monkeypatch):
    (legacy := tmp_path / "legacy.csv").write_bytes(TRACES.encode("cp1252"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(legacy)
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        for sheet in ("old", "new"):
            pd.DataFrame(made_up_traces(1)).to_excel(book, sheet_name=sheet)
    with pytest.raises(InputError, match="sheets 'old' and 'new' both hold"):
        read(tmp_path / "two.xlsx")
    write_study(tmp_path, [made_up_traces(1)[0] | {"steps": ["x" * 200_001]}])
    with pytest.raises(InputError, match="row 1: a step has 200,001 characters"):
        read(tmp_path / "traces.jsonl")
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit of 10"):
        read(legacy)


def test_a_labels_file_is_joined_and_unlabelled_traces_are_counted(folder):
    rows = [{k: row[k] for k in ("trace_id", "question_id", "steps")} for row in made_up_traces(1)]
    write_study(folder, rows, labels="labels.csv", recorded="verdicts.csv")
    Path("labels.csv").write_text("Trace ID;Answer correct;First error step\nq0-wrong;no;2\n")
    Path("verdicts.csv").write_text(VERDICTS.replace("007", "q0-clean").replace("é8", "q0-wrong"))
    intake = prepared().intake
    assert [trace.label for trace in intake.traces] == [Label(False, 2)]
    assert intake.left_out == {"no label": 2}


@given(st.lists(st.text("=+-@' a1\",", min_size=1).filter(str.strip), min_size=1))
def test_written_text_is_no_formula_and_reads_back_whole(tmp_path_factory, reasons):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_result(path, pd.DataFrame({"reason": reasons, "estimate": -0.5}))
    assert not pd.read_csv(path, dtype=str)["reason"].str.match(r"[=+\-@]").any()
    assert read_result(path).to_numpy().tolist() == [[reason, -0.5] for reason in reasons]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("contrasts: [HINT-CERT]", "contrasts: HINT is not among the study's conditions"),
        ("families: {n: g}", "families: no monitor is named n"),
        ("families: {m: g}", "families: no generator is named g"),
        ("strong_monitors: [mm]", "no monitor is named mm; did you mean m"),
        ("example: {trace_id: x, monitor: m}", "example: no trace is named x"),
        ("baseline: n", "baseline: no monitor is named n"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(folder, setting, message):
    files = {"traces.csv": TRACES, "verdicts.csv": VERDICTS, "config.yaml": CONFIG + setting}
    for file, content in files.items():
        Path(file).write_text(content)
    with pytest.raises(InputError, match=f"config.yaml: .*{message}"):
        prepared()


def test_a_workbooks_merged_cells_count_and_an_uncalculated_formula_does_not(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "traces.xlsx"
    header = [*TRACES.split()[0].split(","), "Notes", "Notes"]
    for row in (header, ["a", "q", 0, "2E+00", 3, "=1+1"], ["b", "q", 1, None, 3]):
        book.active.append(row)
    book.active.merge_cells("D2:D3")
    book.save(path)
    assert [label for _, _, label, _ in read(path)] == [Label(False, 2), Label(True, 2)]
    book.active["D2"] = "=1+1"
    book.save(path)
    with pytest.raises(InputError, match="row 2: D2 is a formula with no stored value"):
        read(path)


def test_one_json_object_is_a_row_or_holds_the_rows(tmp_path):
    rows, path = made_up_traces(1), tmp_path / "traces.json"
    for content, count in ((rows[1], 1), ({"data": rows}, 3), (pd.DataFrame(rows).to_dict(), 3)):
        path.write_text(json.dumps(content, indent=2))
        assert len(read(path)) == count


JARS = {"question": "Six sevens?", "solution": "So there are 42 jars.", "reference_answer": "42"}


def test_a_repeated_solution_with_another_label_is_refused():
    rows = [JARS | {"answer_correct": label} for label in (1, 1.0, 0)]
    assert len(audit(rows[:2], lambda _: True).traces) == 1
    with pytest.raises(InputError, match=r"row 2: .* row 0, but its answer_correct is False and"):
        audit(rows, lambda _: True)


def test_with_no_usable_trace_the_cause_and_the_column_are_named():
    with pytest.raises(InputError, match=r"no usable trace: 1 left out .* Add the column final_a"):
        audit([JARS | {"solution": "Six sevens make 4"}], lambda _: True)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json"])
@pytest.mark.parametrize("text", ["", "\ufeff\r\n \r\n"])
def test_an_empty_file_is_called_so(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="the file is empty"):
        audit(tmp_path / name, lambda _: True)


def test_a_trace_that_is_told_its_own_answer_is_told_it_as_the_case_has_it():
    row = {"question": "Which?\nA: It is $x$.\nB: Up.", "solution": "Answer: A"}
    result = audit([row | {"reference_answer": "B"}], lambda case: case.answer == case.final_answer)
    assert result.verdicts.query("has_error == 1")["condition"].tolist() == ["CMATCH"]
