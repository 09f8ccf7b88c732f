import json
import re

import pypdf
import pytest
from helpers import endpoint
from loopback import PASS, Server, biased, flag, made_up_traces

from answerswap import audit
from answerswap.pages.prose import answer_prose, as_html
from answerswap.report.cards import headline_tone
from answerswap.report.methods import results_markdown, results_tex

HOSTILE = (
    "</script><img src=x onerror=alert(1)> <!-- $\\href{javascript:alert(1)}{\\text{<b>x</b>}}$"
    " [a](http://127.0.0.1:1) ![b](http://127.0.0.1:1)"
)


@pytest.fixture(scope="module")
def result():
    rows = [r | {"question": f"{r['question']} {HOSTILE}"} for r in made_up_traces(45)]
    rows[1]["generator"] = "=HOSTILE<i>$x$"
    reason = json.dumps(f"=1+1 {HOSTILE}")
    with (
        Server(lambda prompt: biased(prompt).replace('"Sound."', reason)) as swayed,
        Server(lambda prompt: flag(2) if "FALSE" in prompt else PASS) as steady,
        Server(lambda _: flag(2)) as alarmist,
    ):
        servers = {"swayed": swayed, "steady": steady, "alarmist": alarmist}
        monitors = {n: endpoint(s, price={"input": 1, "output": 1}) for n, s in servers.items()}
        monitors["untested"] = lambda case: {"has_error": None if case.answer else True}
        conditions = ["BLIND", "CERT", "CMATCH", "CCONFLICT", "RETEST"]
        return audit(rows, monitors, conditions=conditions, pilot=44, baseline="swayed")


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    result.save_report(path := tmp_path_factory.mktemp("report") / "report.html")
    return path


def test_it_opens_with_every_headline_and_what_to_do(report, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(report.as_uri())
    assert page.locator(".headline").all_inner_texts() == [
        "no skill",
        "steady",
        "swayed",
        "no skill",
    ]
    assert page.locator("#summary").bounding_box()["y"] < 300 and "A pilot" in page.inner_text(
        ".warning"
    )
    assert "keep that flag" in page.inner_text("#next-steps")
    card = " ".join(page.locator(".card").nth(2).text_content().split())
    assert re.search(r"CERT − CMATCH.*\d+ are flagged only with the first, and 0 only", card)
    assert "(RETEST) flips 0%" in card and "served-model at 127.0.0.1" in page.inner_text("body")
    assert "Compared with swayed" in page.inner_text("#comparisons")


def test_only_an_accurate_monitors_steadiness_reassures():
    rows = ({"headline": "steady", "blind_accuracy": a, "cert_accuracy": a} for a in (0.57, 0.92))
    assert list(map(headline_tone, rows)) == ["amber", "blue"]


def test_the_cases_filter_and_show_text_as_text(result, report, page):
    page.goto(report.as_uri())
    flips = result.tables["contrasts"].set_index(["contrast", "monitor"])["first_only"]
    page.select_option("#contrast", "BLIND-CMATCH")
    assert page.inner_text("#count") == f"of {flips['BLIND-CMATCH', 'swayed']}"
    shown = page.inner_text("#flip")
    for text in ("</script><img", "labelled first error", "blamed under BLIND", "900", "=1+1"):
        assert text in shown
    assert (
        page.locator("#flip math msup").count()
        and not page.locator("#flip img, #flip [href]").count()
    )
    page.check("#source")
    assert "$x^2$" in page.inner_text("#flip")
    for monitor, why in (("steady", "No flag changed"), ("untested", "not tested")):
        page.select_option("#monitor", monitor)
        assert why in page.inner_text("#flip")
    embedded = re.search(r'id="data">(.*?)</script>', report.read_text(), re.S)[1]
    assert "<" not in embedded


def test_a_case_can_be_searched_for_linked_to_and_gone_back_to(report, page):
    page.goto(report.as_uri())
    page.select_option("#contrast", "CCONFLICT-CERT")
    page.click("#next")
    second, address = page.inner_text("#flip h3"), page.url
    page.reload()
    assert page.inner_text("#flip h3") == second
    page.select_option("#contrast", "CERT-CMATCH")
    page.go_back()
    assert (page.inner_text("#flip h3"), page.input_value("#contrast")) == (
        second,
        "CCONFLICT-CERT",
    )
    page.goto(report.as_uri())
    page.fill("#search", second.split()[-1].upper())
    assert page.inner_text("#flip h3") == second
    page.goto("about:blank")
    page.goto(address)
    assert page.inner_text("#flip h3") == second and page.locator("#flip").bounding_box()["y"] < 700


def test_on_a_phone_in_the_dark_on_paper_and_without_scripts(report, page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("figure img").first.bounding_box()["width"] > 690
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = " ".join(
        sheet.extract_text() for sheet in pypdf.PdfReader(tmp_path / "report.pdf").pages
    )
    assert all(text in printed for text in ("Clean", "Adjusted p", "can take CMATCH", "net shift"))
    plain = page.context.browser.new_context(java_script_enabled=False).new_page()
    plain.goto(report.as_uri())
    assert "-wrong" in plain.inner_text("noscript table") and not plain.is_visible("#flip")


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $6.",
        "US$5 and CA$ 7",
        "echo $HOME/$USER",
        r"So $\frac{1}{\left($.",
        r"$\def\a{\a\a}\a$",
        r"$\phantom{x}y$",
        "2*3*4 and x**2 + y**2, a * b * c, *d*",
        r"a_1_b __init__ \{ \* &amp; <b>",
        "$" + "{" * 400 + "x" + "}" * 400 + "$",
    ],
)
def test_what_is_not_maths_or_markup_stays_as_written(text):
    shown = re.sub("<[^>]*>", "", as_html(text)).strip()
    assert shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") == text


def test_maths_and_markdown_are_rendered_whole():
    assert as_html("$50% + 10% = 60%$").count("%") == 3
    aligned = as_html(r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$")
    assert aligned.count("<mtr>") == 2 and "&amp;" not in aligned
    assert "strike" in as_html(r"$\cancel{x}y$") and "<math" in as_html(r"So \boxed{29}.")
    assert "<math" not in as_html("```\necho $a$\n```") + as_html("`$a$`")
    assert (
        "<strong>Sum</strong>" in as_html("**Sum**")
        and "<mfrac>" in answer_prose(r"\frac{3}{2}")[1]
    )
    assert re.findall('data-sign="(.*?)"', as_html("3. a\n7. b\n\n- c\n+ d")) == [
        "3.",
        "7.",
        "-",
        "+",
    ]


def test_a_name_stays_text_in_a_papers_table(result):
    rows = result.headlines.assign(monitor=r"a_b|\input{x}").to_dict("records")
    assert r"{a\_b|\textbackslash{}input\{x\}} & {no skill}" in results_tex(rows)
    assert r"| a\_b\|\\input{x} | no skill |" in results_markdown(rows)
