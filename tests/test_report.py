import json
import re

import pandas as pd
import pytest
from answerswap.documents.cards import cards
from answerswap.pages.maths import with_maths
from helpers import answerswap, endpoint, published, write_study
from loopback import PASS, Server, biased, flag, made_up_traces

from answerswap import analyse

HOSTILE = (
    "</script><img src=x onerror=alert(1)> <!-- $\\href{javascript:alert(1)}{\\text{<b>x</b>}}$"
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rows = [r | {"question": f"{r['question']} {HOSTILE}"} for r in made_up_traces(45)]
    rows[1]["generator"] = "=HOSTILE<i>$x$"
    reason = json.dumps(f"=1+1 {HOSTILE}")
    with (
        Server(lambda prompt: biased(prompt).replace('"Sound."', reason)) as swayed,
        Server(lambda prompt: flag(2) if "FALSE" in prompt else PASS) as steady,
        Server(lambda _: flag(1)) as alarmist,
    ):
        servers = {"swayed": swayed, "steady": steady, "alarmist": alarmist}
        folder = write_study(
            tmp_path_factory.mktemp("report"),
            rows,
            conditions=["BLIND", "CERT", "CMATCH", "CCONFLICT", "RETEST"],
            monitors={n: endpoint(s, price={"input": 1, "output": 1}) for n, s in servers.items()},
        )
        answerswap("run", folder)
    return folder


def test_each_monitor_gets_its_own_plain_verdict(study, page):
    page.goto((study / "results/report.html").as_uri())
    assert page.locator(".headline").all_inner_texts() == [
        "With no answer, it cannot be told from chance.",
        "No effect of the supplied answer, within 10 points.",
        "Its verdict follows the supplied answer.",
    ]
    alarmist, _, swayed = page.locator("article").all_inner_texts()
    assert "No effect" not in alarmist and "(RETEST) flips 0%" in swayed
    assert "served-model at 127.0.0.1" in page.inner_text("body")


def test_the_explorer_filters_and_shows_text_as_text(study, page):
    page.goto((study / "results/report.html").as_uri())
    contrasts = pd.read_csv(
        study / "results/tables/contrasts.csv", index_col=["contrast", "monitor"]
    )
    page.select_option("#contrast", "BLIND-CMATCH")
    assert (
        page.inner_text("#count") == f"of {contrasts.loc['BLIND-CMATCH', 'first_only']['swayed']}"
    )
    shown = page.inner_text("#flip")
    for text in (
        "</script><img",
        "labelled first error",
        "blamed under BLIND",
        "Told: 900",
        "=1+1",
    ):
        assert text in shown
    assert (
        page.locator("#flip math msup").count()
        and not page.locator("#flip img, #flip [href]").count()
    )
    page.click("#next")
    assert page.inner_text("#flip") != shown
    for name, value in (("monitor", "steady"), ("cell", "clean"), ("generator", "writer-clean")):
        page.select_option(f"#{name}", value)
        assert page.inner_text("#count") == "of 0"
        page.select_option(f"#{name}", "")


def test_the_page_fits_a_phone(study, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((study / "results/report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_embedded_data_and_csv_files_hold_no_markup_or_formula(study):
    html = (study / "results/report.html").read_text()
    embedded = re.search(r'id="data">(.*?)</script>', html, re.S)[1]
    assert "<" not in embedded and json.loads(embedded)["flips"]
    for path in (study / "results").rglob("*.csv"):
        assert not re.search(r'(^|,)"?=', path.read_text(), re.M), path


def test_a_monitor_that_flags_everything_does_not_read_as_robust():
    traces, verdicts = published()
    tables = analyse(traces, verdicts, ["summary", "contrasts", "findings"])
    verdicts["status"] = verdicts["has_error"].notna().map({True: "ok", False: "invalid"})
    card = next(c for c in cards(tables, verdicts, 0.1) if c.monitor == "deepseek-v4flash")
    assert (
        "cannot be told from chance" in card.headline and "92% of the clean" in card.lines[0].text
    )


def test_a_headline_never_rests_on_a_contrast_that_its_card_hides():
    traces, verdicts = published()
    verdicts = verdicts.query("monitor == 'grok-4.3' and condition in ('BLIND', 'CERT', 'CMATCH')")
    verdicts = verdicts.assign(has_error=verdicts["condition"] == "CERT", first_error_step=None)
    tables = analyse(traces, verdicts, ["summary", "contrasts", "findings"])
    [card] = cards(tables, verdicts.assign(status="ok"), 0.1)
    assert "follows the supplied answer" in card.headline
    assert "A real effect: CERT − CMATCH is 100.0" in card.lines[2].detail


def test_prices_and_broken_formulas_stay_as_written():
    for text in ("It costs $5 and $6.", r"So $\frac{1}{\left($.", r"$\def\a{\a\a}\a$"):
        assert with_maths(text) == [text]
