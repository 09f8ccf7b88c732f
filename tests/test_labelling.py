"""The labelling pages in a browser, and the merging of what they save."""

import json
from pathlib import Path

import pandas as pd
import pytest
from loopback import made_up_traces

from answerswap.labels import labelling
from answerswap.labels.people import look_alikes
from answerswap.study.stages import merging
from answerswap.tabular.table import Table
from answerswap.tabular.text import files_under
from answerswap.traces.own_table import traces_in
from answerswap.traces.trace import Label

HEADER = "item,name,role,answer_correct,first_error_step,labelled_at\n"


def intake():
    rows = pd.DataFrame(made_up_traces(2)).drop(
        columns=["answer_correct", "first_error_step", "final_answer"]
    )
    rows["steps"] = [steps + ["A further long step. " * 30] * 20 for steps in rows["steps"]]
    return traces_in(Table("traces", rows), labelled_later=True)


def merged():
    own = intake()
    disputes, people = merging(own, [], files_under(Path("people")))
    return own.traces, disputes, people


def open_page(page, name, disputes=None, traces=None, **options):
    file = Path("page.html").absolute()
    file.write_text(labelling.labelling_page(traces or intake().traces, disputes, **options))
    page.goto(file.as_uri())
    if name:
        page.fill("#name", name)
        page.click("#start")


def press(page, keys):
    for key in keys:
        page.keyboard.press({">": "ArrowRight", "z": "Control+z"}.get(key, key))


def save(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(file := Path("people", download.value.suggested_filename))
    return file


def write_labels(name, *rows):
    Path("people").mkdir(exist_ok=True)
    Path("people", name).write_text(HEADER + "".join(f"{row}\n" for row in rows))


def test_two_people_at_one_browser_keep_their_own_work(folder, page):
    open_page(page, "Zoë")
    press(page, "rn>rn>rn")
    save(page)
    open_page(page, "Bob")
    assert "0 labelled" in page.inner_text("#progress") and not page.locator(".marked").count()
    press(page, "wj")
    assert len(pd.read_csv(save(page))) == 1 and "Saved 1" in page.inner_text("#message")
    open_page(page, " zoe ")
    assert "3 labelled" in page.inner_text("#progress")
    assert len(merged()[1]) == 1


def test_a_second_computer_loads_a_file_and_no_save_loses_a_label(folder, page):
    open_page(page, "Ann")
    press(page, "rn>w")
    page.fill("#remark", '=Odd, "very"; look')
    first = save(page)
    page.evaluate("localStorage.clear()")
    open_page(page, "")
    page.set_input_files("#file", first)
    page.wait_for_selector("text=Loaded 2")
    page.select_option("#list", "1")
    assert page.input_value("#remark") == '=Odd, "very"; look'
    press(page, "j")
    assert save(page) != first and ",=Odd" not in first.read_text()
    traces, _, people = merged()
    assert {trace.label for trace in traces} == {None, Label(True, None), Label(False, 1)}
    assert labelling.remark_table(traces, people.entries)["remark"].tolist() == [
        '=Odd, "very"; look'
    ]


def test_a_doubt_a_withdrawal_and_an_undo_settle_nothing(folder, page):
    open_page(page, "Ann", assignments={"ann": [1, 2, 3, 4, 5]})
    press(page, "rn>rn>rn>rn")
    save(page)
    page.click("#withdraw")
    page.select_option("#list", "0")
    press(page, "?>")
    page.click("#doubt")
    press(page, ">wjz")
    page.dblclick("#steps li:nth-child(2) div")
    press(page, "z")
    save(page)
    traces, disputes, people = merged()
    labels = labelling.label_table(traces, disputes).sort_values("position")
    assert labels["status"].tolist() == ["in dispute"] * 2 + ["settled"] + ["no label"] * 3
    assert labels["cell"].iloc[2] == "clean"
    [row] = labelling.labeller_table(traces, people.entries, {"Ann": [1, 2, 3, 4, 5]}).to_dict(
        "records"
    )
    assert [row[n] for n in ("done", "unsure", "withdrawn", "assigned", "left")] == [2, 1, 1, 5, 2]


def test_a_referee_sees_only_given_labels_and_can_revise_a_ruling(folder, page):
    wrong = intake().traces[1]
    write_labels(
        "a.csv", f"{wrong.text_hash},a,annotator,1,,1", f"{wrong.text_hash},b,annotator,0,2,1"
    )
    for step in (1, 3):
        traces, disputes, _ = merged()
        page.goto("about:blank")
        open_page(page, "Ref", disputes, traces)
        assert page.locator("#candidates button").count() == 2 + (step == 3)
        page.click("#wrong")
        page.click(f"#steps li:nth-child({step}) button")
        save(page)
        page.evaluate("localStorage.clear()")
        assert merged()[0][1].label == Label(False, step)


def test_progress_from_the_first_release_belongs_to_whoever_made_it(folder, page):
    open_page(page, "")
    former = {"name": "Ann", intake().traces[0].text_hash: {"correct": True, "step": 2, "at": 5.5}}
    for key, value in former.items():
        page.evaluate(
            "([k, v]) => localStorage.setItem(k, v)",
            [f"answerswap/annotator/{key}", json.dumps(value)],
        )
    for name, count in (("Bob", 0), ("Ann", 1)):
        open_page(page, name)
        assert f"{count} labelled" in page.inner_text("#progress")


def test_it_works_on_a_small_screen_with_no_storage(folder, page):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    open_page(page, "Ann")
    assert page.is_visible("#unkept") and page.locator("#right").bounding_box()["y"] < 740
    press(page, "r" + "j" * 16)
    assert page.evaluate("scrollY") > 0
    press(page, ">")
    assert page.evaluate("scrollY") == 0 and len(pd.read_csv(save(page))) == 1


@pytest.mark.parametrize(
    "other",
    [
        "ZOË SMITH",
        "Smith; Zoe",
        "zoe.smith",
    ],
)
def test_one_person_under_two_spellings_is_one_person(folder, other):
    item = intake().traces[0].text_hash
    write_labels("a.csv", f"{item},Zoë Smith,annotator,1,,1", f"{item},{other},annotator,1,,2")
    Path("people/read me.txt").write_text("Thanks for helping.")
    traces, _, people = merged()
    assert len(traces[0].source_labels) == 1 and "passed over" in people.notes[0]


def test_labels_saved_again_under_another_name_count_once(folder):
    rows = [f"{t.text_hash},{{}},annotator,1,,{n}.125" for n, t in enumerate(intake().traces)]
    write_labels("a.csv", *(row.format("Ann") for row in rows[:4]))
    write_labels("b.csv", *(row.format("Bob") for row in rows))
    assert [entry.name for entry in merged()[2].entries].count("bob") == 2
    assert look_alikes(["jon_smith", "j_smith", "ann"]) == [("j_smith", "jon_smith")]
