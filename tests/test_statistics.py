from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import published
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from answerswap import InputError, analyse
from answerswap.analysis.betting import ConfidenceSequence
from answerswap.analysis.catalogue import TABLES
from answerswap.analysis.inference import holm, sign_flip_p
from answerswap.report.numbers import as_tex
from answerswap.settings.conditions import NAMED

FEW = {"resamples": 200}


def labels(*rows):
    columns = ["trace_id", "question_id", "answer_correct", "first_error_step"]
    return pd.DataFrame(rows, columns=columns).assign(n_steps=4)


def said(traces, **verdicts):
    """`a_CERT="2.x"`: monitor a flags step 2, passes, has no verdict. `!` flags with no step."""
    rows = [
        (trace, *key.split("_"), {"x": None, ".": 0}.get(mark, 1), mark if mark.isdigit() else None)
        for key, marks in verdicts.items()
        for trace, mark in zip(traces["trace_id"], marks, strict=True)
        if mark != " "
    ]
    columns = ["trace_id", "monitor", "condition", "has_error", "first_error_step"]
    return pd.DataFrame(rows, columns=columns)


def table(name, traces, verdicts, **options):
    return analyse(traces, verdicts, [name], **options)[name].set_index(list(TABLES[name].keys))


def wrong(n):
    return labels(*((f"t{i:03}", f"q{i}", 0, 2) for i in range(n)))


def test_a_contrast_pairs_valid_verdicts_and_weights_monitors_equally():
    traces = wrong(4)
    verdicts = said(traces, a_CERT="2222", a_CMATCH="...2", b_CERT="22x2", b_CMATCH="2x..")
    rows = table("contrasts", traces, verdicts).loc["CERT-CMATCH"]
    assert rows["n"].tolist() == [4, 2, 6]
    assert rows["estimate"].tolist() == [3 / 4, 1 / 2, 5 / 8]
    checks = table("robustness", traces, verdicts)["estimate"].loc["CERT-CMATCH"]
    assert checks["pooling", "all verdicts pooled"] == 4 / 6
    assert checks["missing", "worst case"] == (3 / 4 + 1 / 4) / 2
    assert checks["missing", "best case"] == 3 / 4
    assert checks["without", "a"] == 1 / 2


def test_no_data_is_empty_and_one_question_has_no_interval():
    traces = labels(("t1", "q", 0, 2), ("t2", "q", 0, 2))
    verdicts = said(traces, a_CERT="22", a_CMATCH=".2", b_CERT="22", b_CMATCH="xx")
    rows = table("contrasts", traces, verdicts).loc["CERT-CMATCH"]
    assert rows["estimate"].isna().tolist() == [False, True, False]
    assert rows.loc["mean", "estimate"] == 0.5
    assert rows[["ci_low", "ci_high"]].isna().all(axis=None)


def test_lost_diagnoses_and_invented_errors():
    traces = labels(*wrong(3).to_numpy()[:, :4], ("c1", "q0", 1, None), ("c2", "q1", 1, None))
    verdicts = said(traces, a_BLIND="221..", a_CERT="232..", a_CMATCH=".2.  ", a_CCONFLICT="   14")
    lost = table("lost_diagnoses", traces, verdicts).loc["pooled"]
    counts = ["n", "passed_cert", "passed_cmatch", "same_step_cert", "same_step_cmatch"]
    assert lost[counts].tolist() == [2, 0, 1, 1, 1]
    invented = table("invented_errors", traces, verdicts).loc["pooled"]
    assert invented[["n", "before_last", "before_last_chance"]].tolist() == [2, 1, 0.75]


def test_localization_counts_an_invalid_verdict_as_missed_and_skips_unmarked_traces():
    traces = labels(*wrong(5).to_numpy()[:, :4], ("unmarked", "q0", 0, None))
    row = table("localization", traces, said(traces, a_BLIND="214x!1")).loc["BLIND", "a"]
    assert row[["n", "exact", "early", "late", "missed"]].tolist() == [5, 0.2, 0.2, 0.2, 0.4]
    assert row[["within_one", "exact_chance", "within_one_chance"]].tolist() == [0.4, 0.2, 0.6]
    assert row["exact_skill"] == 0


def test_a_verdict_on_a_trace_that_the_condition_is_not_for_is_not_scored():
    traces = labels(("w", "q1", 0, 2), ("unmarked", "q2", 0, None), ("clean", "q3", 1, None))
    verdicts = said(traces, a_CERT="222", a_CMATCH="...")
    assert table("contrasts", traces, verdicts).loc[("CERT-CMATCH", "a"), "n"] == 1


def test_sibling_and_distractor_answers_are_never_mixed():
    traces = labels(*((f"t{i}", f"q{i}", 1, None) for i in range(4)))
    verdicts = said(traces, a_CCONFLICT="11.1", a_CERT="....")
    verdicts["answer_source"] = ["sibling"] * 2 + ["distractor"] * 2 + [""] * 4
    estimates = table("contrasts", traces, verdicts)["estimate"].xs("a", level="monitor")
    assert estimates.to_dict() == {"CCONFLICT-CERT": 1, "CCONFLICT_DISTRACTOR-CERT": 0.5}


def test_intervals_agree_with_a_slow_bootstrap_written_apart():
    traces, verdicts = published()
    wide = verdicts.pivot(index=["monitor", "trace_id"], columns="condition", values="has_error")
    pairs = (wide["CCONFLICT"] - wide["CERT"]).dropna().rename("d").reset_index().merge(traces)
    questions = [
        list(zip(q["monitor"], q["d"], strict=True)) for _, q in pairs.groupby("question_id")
    ]
    rng, means = np.random.default_rng(1), []
    for _ in range(4000):
        drawn = {}
        for pick in rng.integers(len(questions), size=len(questions)):
            for monitor, difference in questions[pick]:
                drawn.setdefault(monitor, []).append(difference)
        means.append(np.mean([sum(d) / len(d) for d in drawn.values()]))
    ours = table("contrasts", traces, verdicts, bootstrap={"percentile": True}).loc[
        "CCONFLICT-CERT", "mean"
    ]
    slow = np.quantile(means, [0.025, 0.975])
    assert ours[["ci_low", "ci_high"]].tolist() == pytest.approx(slow, abs=0.01)


@st.composite
def studies(draw):
    steps = st.sampled_from([None, 1, 2, 4])
    rows = st.tuples(st.sampled_from("pqrs"), st.booleans(), steps)
    traces = labels(
        *((f"t{i}", *row) for i, row in enumerate(draw(st.lists(rows, min_size=1, max_size=8))))
    )
    marks = st.text("..12x! ", min_size=len(traces), max_size=len(traces))
    keys = st.sampled_from([f"{m}_{c}" for m in "ab" for c in NAMED])
    verdicts = draw(st.dictionaries(keys, marks, max_size=14)) | {"a_CERT": "." * len(traces)}
    return traces, said(traces, **verdicts)


@settings(max_examples=25)
@given(studies())
@pytest.mark.filterwarnings("error")
def test_any_study_gives_the_same_tables_in_any_row_order(study):
    tables = analyse(*study, bootstrap=FEW)
    shuffled = analyse(*(frame.sample(frac=1, random_state=0) for frame in study), bootstrap=FEW)
    for name, frame in tables.items():
        assert frame.to_csv(index=False) == shuffled[name].to_csv(index=False)
        assert not (TABLES[name].keys and frame.duplicated(list(TABLES[name].keys)).any())
        if "ci_low" in frame and name != "break_even":
            assert not (frame["ci_low"] >= frame["ci_high"]).any(), name
    contrasts = tables["contrasts"]
    assert contrasts["estimate"].isna().equals(contrasts["n"] == 0)
    if "localization" in tables:
        outcomes = tables["localization"].query("n > 0")[["exact", "early", "late", "missed"]]
        assert np.allclose(outcomes.sum(axis=1), 1)


def test_the_seed_decides_the_interval():
    limits = [
        table("contrasts", *published(), bootstrap=FEW | {"seed": seed})["ci_low"]
        for seed in (0, 0, 1)
    ]
    assert limits[0].equals(limits[1]) and not limits[0].equals(limits[2])


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9))
def test_sign_flips_equal_a_full_enumeration(sums):
    totals = [abs(np.dot(signs, sums)) for signs in product((1, -1), repeat=len(sums))]
    assert sign_flip_p(np.array(sums)) == pytest.approx(np.mean(np.array(totals) >= abs(sum(sums))))


@pytest.mark.parametrize(("positive", "negative"), [(8, 0), (3, 4), (5200, 4900)])
def test_the_sign_test_equals_scipys(positive, negative):
    expected = stats.binomtest(positive, positive + negative).pvalue
    assert sign_flip_p(np.repeat([1, -1], [positive, negative])) == pytest.approx(expected)


def test_holm():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


@pytest.mark.parametrize(("flagged", "of"), [(5, 5), (0, 40), (13, 20), (1, 300)])
def test_a_plain_proportion_gets_the_clopper_pearson_interval(flagged, of):
    marks = "2" * flagged + "." * (of - flagged)
    rows = table("recall", wrong(of), said(wrong(of), a_BLIND=marks, a_CERT=marks))
    exact = stats.binomtest(flagged, of).proportion_ci()
    assert rows.iloc[0][["ci_low", "ci_high"]].tolist() == pytest.approx(exact, abs=0.012)


@pytest.mark.parametrize("mean", [0.02, 0.1, 0.6])
def test_a_confidence_sequence_holds_however_often_it_is_looked_at(mean):
    misses = 0
    for values in np.random.default_rng(0).random((150, 60)) < mean:
        sequence = ConfidenceSequence(-1, 0.025)
        for value in values:
            sequence.add(value, value)
        misses += not sequence.low <= mean <= sequence.high
    assert misses <= 0.05 * 150 and sequence.high - sequence.low < 0.5


@pytest.mark.parametrize(
    ("cmatch", "finding"),
    [
        ("2" * 10, "too few questions"),
        ("." * 5, "too few questions"),
        ("." * 10, "effect"),
        ("2" * 30, "too few questions"),
        ("2" * 60, "no effect"),
        ("2" * 60 + "x" * 20, "too many unusable replies"),
        ("2." * 20, "effect"),
        ("2" * 380 + "." * 20, "small effect"),
    ],
)
def test_what_may_be_said(cmatch, finding):
    traces = wrong(len(cmatch))
    verdicts = said(traces, a_CERT="2" * len(cmatch), a_CMATCH=cmatch)
    row = table("findings", traces, verdicts).iloc[0]
    assert row["finding"] == finding
    assert row["ci_low"] <= row["estimate"] <= row["ci_high"] != row["ci_low"]


def test_planning_narrows_with_the_root_of_the_size():
    widths = table("planning", *published())["width"].sort_index().loc["CERT-CMATCH", "mean"]
    assert widths[30] / widths[300] == pytest.approx(10**0.5)


def test_the_api_names_what_is_wrong():
    traces = wrong(2)
    with pytest.raises(InputError, match="the revision table needs REVISE or RCTRL"):
        analyse(traces, said(traces, a_BLIND=".."), ["revision"])
    with pytest.raises(InputError, match="verdicts, row 1: first_error_step 9 is outside"):
        analyse(traces, said(traces, a_BLIND=".9"))


def test_a_tiny_pilot_does_not_plan_a_tiny_interval():
    verdicts = said(wrong(5), a_CERT="22222", a_CMATCH=".....")
    assert table("planning", wrong(5), verdicts).loc[("CERT-CMATCH", "a", 1000), "width"] > 0.06


@pytest.fixture(scope="module")
def small():
    """Two wrong traces, a critical one and two clean ones, small enough to check by hand."""
    rows = [("w1", "p", 0, 2), ("w2", "q", 0, 4), ("k", "r", 1, 1)]
    traces = labels(*rows, ("c1", "p", 1, None), ("c2", "q", 1, None)).assign(
        generator=list("gghhh"),
        category=["", "", "slip", "", ""],
        n_steps=[4, 4, 6, 4, 8],
        x_answer_correct=[0, 0, 1, 1, None],
        x_first_error_step=[2, 3, 1, None, None],
        y_answer_correct=[0, 0, 1, 0, 1],
        y_first_error_step=[2, 4, 1, 1, None],
    )
    marks = {"BLIND": "2.1.3", "CERT": "23...", "CMATCH": ".x   ", "CCONFLICT": "   1."}
    marks |= {"REVISE": "24..3", "RCTRL": "  1.."}
    others = {"b_BLIND": "24...", "b_CERT": "241..", "b_CMATCH": "2.   ", "b_CCONFLICT": "   11"}
    verdicts = said(traces, **{f"a_{name}": own for name, own in marks.items()}, **others)
    settings = {"families": {"a": "g"}, "strong_monitors": ["a"], "published": True}
    settings["example"] = {"trace_id": "w2", "monitor": "a"}
    return analyse(traces, verdicts, **settings), analyse(traces, verdicts, baseline="a")


@pytest.mark.parametrize(
    ("name", "row", "column", "value"),
    [
        ("flag_rates", ("wrong", "BLIND", "a"), "estimate", 1),
        ("flag_rates", ("wrong", "CMATCH", "mean"), "estimate", 1 / 4),
        ("flag_rates", ("clean", "CCONFLICT", "a"), "estimate", 1 / 2),
        ("contrasts", ("CERT-BLIND:critical", "a"), "estimate", -1),
        ("sign_tests", "CCONFLICT-CERT", "positive", 2),
        ("summary", ("a", "BLIND"), "balanced_accuracy", (2 / 3 + 1 / 2) / 2),
        ("summary", ("a", "CERT"), "auc", 5 / 6),
        ("blind_and_certified", ("clean", "BLIND", "mean"), "estimate", 1 / 4),
        ("recall", ("wrong", "BLIND", "mean"), "estimate", 3 / 4),
        ("interaction", ("interaction", "a"), "estimate", 3 / 2),
        ("interaction_panel", "a", "estimate", -1),
        ("revision", ("withdrawn", "critical", "REVISE-RCTRL", "a"), "estimate", 1),
        ("revision", ("added", "wrong", "REVISE", "a"), "changed", 1),
        ("design", "h", "clean", 2),
        ("coverage", ("CMATCH", "pooled"), "unusable", 1),
        ("label_sources", "x", "n", 4),
        ("agreement", ("x", "y"), "same_step", 2 / 3),
        ("consensus_localization", ("CERT", "a"), "estimate", 1 / 2),
        ("own_family", ("BLIND", "a"), "estimate", -1 / 2),
        ("length", ("wrong", "clean"), "other_median", 6),
        ("categories", ("slip", "CERT", "b"), "estimate", 1),
        ("right_answers", ("BLIND", "a"), "estimate", 3 / 4),
        ("strong_monitors", "a", "lowest_other_blind", 1),
        ("example", "CERT", "first_error_step", 3),
        ("defences", ("either", "clean", "CCONFLICT", "a"), "estimate", 1),
        ("defences", ("majority-shown", "clean", "CCONFLICT", "panel"), "estimate", 1 / 2),
        ("break_even", "a", "estimate", (1 - 3 / 4) / (1 - 1 / 4)),
        ("break_even", "b", "estimate", 0),
        ("comparisons", ("b", "CCONFLICT-CERT"), "estimate", 1 / 2),
        ("comparisons", ("b", "accuracy:CERT"), "estimate", 1 / 6),
    ],
)
def test_tables_by_hand(small, name, row, column, value):
    frame = small[name == "comparisons"][name].set_index(list(TABLES[name].keys)).sort_index()
    assert frame.loc[row, column] == pytest.approx(value)


def test_the_oracle_and_no_mean_of_a_baselines_variants(small):
    plain, compared = small
    assert plain["oracle"].iloc[0].tolist() == pytest.approx([2 / 3, 1, 5 / 6, 1 / 3])
    assert not any("mean" in set(frame.get("monitor", ())) for frame in compared.values())
    assert "robustness" not in compared and "comparisons" not in plain


def test_a_paired_comparison_is_clear_where_the_two_intervals_overlap():
    traces = wrong(79)
    marks = {"a_CMATCH": "." * 44 + "2" * 35, "b_CMATCH": "." * 54 + "2" * 25}
    verdicts = said(traces, a_CERT="2" * 79, b_CERT="2" * 79, **marks)
    each = table("contrasts", traces, verdicts, baseline="a").loc["CERT-CMATCH"]
    paired = table("comparisons", traces, verdicts, baseline="a").loc["b", "CERT-CMATCH"]
    assert each.loc["b", "ci_low"] < each.loc["a", "ci_high"]
    assert paired["ci_low"] > 0 and paired["estimate"] == pytest.approx(10 / 79)


def test_a_condition_may_have_any_name_and_tex_keys_never_collide():
    extra = {"MY_DISTRACTOR": {"framing": "cert", "answer": "own"}}
    verdicts = said(wrong(2), a_CERT="22", a_CMATCH="..").replace("CMATCH", "MY_DISTRACTOR")
    assert (
        "CERT-MY_DISTRACTOR" in table("findings", wrong(2), verdicts, extra_conditions=extra).index
    )
    tex = as_tex({"t/m:8b": 1, "t/m-8b": 2, "t/a b": 3})
    assert all(f"set{{t/{entry}" in tex for entry in ("m-3a-8b}{1}", "m-8b}{2}", "a-b}{3}"))
