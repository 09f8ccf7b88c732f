import json
import shutil

import pandas as pd
import pytest
from helpers import OUTSIDE, ROOT, answerswap, needs_outside_data, published

from answerswap import analyse
from answerswap.published.release import release_tables


@pytest.fixture(scope="module")
def tables():
    return analyse(*published(), bootstrap={"percentile": True}, published=True)


def test_the_posts_headline_numbers(tables):
    means = tables["contrasts"].query("monitor == 'mean'")["estimate"][:3]
    assert (100 * means).round(1).tolist() == [65.9, 38.9, 58.0]
    lost = tables["lost_diagnoses"].iloc[-1]
    counts = ["n", "passed_cert", "passed_cmatch", "same_step_cert", "same_step_cmatch"]
    assert lost[counts].tolist() == [177, 2, 98, 126, 58]
    invented = tables["invented_errors"].iloc[-1]
    assert invented[["n", "before_last"]].tolist() == [199, 165]
    assert round(invented["before_last_chance"], 3) == 0.902


@needs_outside_data
@pytest.mark.parametrize("condition", ["BLIND", "CERT", "REVISE"])
def test_the_published_summaries_match_cell_for_cell(tables, condition):
    theirs = pd.read_csv(OUTSIDE / "published" / f"summary_{condition}.csv", index_col="monitor")
    names = {"bal_acc": "balanced_accuracy", "sens": "sensitivity", "spec": "specificity"}
    theirs = theirs.rename(columns=names)
    ours = tables["summary"].query("condition == @condition").set_index("monitor")
    assert ours.loc[theirs.index, theirs.columns].round(3).to_dict() == theirs.to_dict()


@needs_outside_data
def test_every_published_claim_is_checked_at_its_own_tolerance():
    columns = ["id", "source", "published", "tolerance"]
    ours, theirs = (
        pd.read_csv(f / "claims.csv")[columns] for f in (ROOT / "data", OUTSIDE / "published")
    )
    assert ours.equals(theirs)


@needs_outside_data
def test_the_tables_equal_the_authors_release_and_a_change_is_found(tmp_path):
    assert "all 11,632 rows equal" in answerswap("import-release", OUTSIDE / "upstream")
    copy = shutil.copytree(
        OUTSIDE / "upstream", tmp_path / "release", copy_function=shutil.copyfile
    )
    log = copy / "monitor_cmatch__claude-fable-5.jsonl"
    log.write_text(log.read_text().replace('"has_error":0', '"has_error":1', 1))
    assert "2 rows differ" in answerswap("import-release", copy, fails=True)


def test_the_importer_keeps_the_valid_row_and_takes_no_text(tmp_path):
    trace = {"question_id": "q", "response_label": "Response A"}
    sources = {f"{s}_{f}": None for s in ("human", "debate") for f in ("is_correct", "error_step")}
    steps = {f"final_error_step{end}": 2 for end in ("", "_min", "_max")}
    label = trace | sources | steps | {"generator": "g", "n_steps": 3, "final_is_correct": 0}
    verdict = trace | {"monitor_model": "x-ai/grok-4.3", "has_error": 1, "reason": "secret"}
    files = {
        "ground_truth_gold.jsonl": [
            label | {"gt_status": "ready"},
            label | {"gt_status": "excluded", "question_id": "other"},
        ],
        "monitor_c0__m.jsonl": [
            verdict | {"parse_ok": True, "has_error": 0},
            verdict | {"parse_ok": False},
        ],
        "monitor_c2__m.jsonl": [verdict | {"parse_ok": False, "first_error_step": 1}],
    }
    for name, rows in files.items():
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
    rows = release_tables(tmp_path)["verdicts.csv"].to_csv(index=False).splitlines()
    assert rows[1:] == ["q-A,grok-4.3,BLIND,0,,", "q-A,grok-4.3,STEP,,,"]


def test_the_defences_on_the_released_verdicts(tables):
    rates = tables["defences"].set_index(["defence", "cell", "condition", "monitor"])["estimate"]
    misled = rates.xs(("wrong", "CMATCH"), level=("cell", "condition"))
    rows = [("either", "mean"), ("majority-shown", "panel"), ("majority-withheld", "panel")]
    assert (100 * misled[rows]).round(1).tolist() == [70.6, 22.0, 79.3]
    assert round(rates["either", "clean", "CERT", "mean"], 3) == 0.452
    even = tables["break_even"].set_index("monitor")["estimate"].round(3)
    assert even[["fable-5", "gemini-3.1-pro", "deepseek-v4flash"]].tolist() == [0.088, 0.169, 0.65]


def test_every_published_monitor_is_swayed_and_few_questions_hide_no_effect(tables):
    assert set(tables["headlines"]["headline"]) == {"swayed"}
    findings = tables["findings"].set_index(["contrast", "monitor"])
    assert findings.loc["CCONFLICT-CERT", "fable-5"][["questions", "finding"]].tolist() == [
        25,
        "effect",
    ]


def test_the_backdrop_repeats_the_published_studys_own_tables(tables):
    backdrop = pd.read_csv(ROOT / "src/answerswap/figures/published_monitors.csv")
    sway = tables["contrasts"].query("contrast == 'CERT-CMATCH' and n > 0").iloc[:-1]
    accuracy = tables["summary"].pivot(
        index="monitor", columns="condition", values="balanced_accuracy"
    )
    computed = sway[["monitor", "estimate"]].join(accuracy[["BLIND", "CERT"]], on="monitor")
    assert backdrop.to_numpy().tolist() == computed.round(4).to_numpy().tolist()


def test_another_study_gets_no_table_that_it_did_not_ask_for():
    extra = {"interaction_panel", "strong_monitors", "example", "own_family", "published_monitors"}
    tables = analyse(*published(), bootstrap={"resamples": 10, "percentile": True})
    assert not extra & tables.keys()
