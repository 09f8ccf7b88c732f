"""Growth with size: copies of the published study, then every stage of a live one."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from timeit import timeit

import pandas as pd
from playwright.sync_api import sync_playwright
from timing import answerswap

# isort: split
from helpers import endpoint, gullible, published, write_study
from loopback import Server, biased, made_up_traces

from answerswap import audit
from answerswap.settings.conditions import NAMED

STAGES = {
    "generate, annotation page": ["results/annotate.html"],
    "debate, merge": ["results/labels.csv"],
    "plan": None,
    "monitor, nine conditions": ["results/verdicts.csv"],
    "tables, numbers": ["results/numbers.json"],
    "figures, report": ["all"],
    "archive": ["results/archive.zip"],
    "nothing to do": ["all"],
}


def copied(folder, copies):
    """Each copy has questions of its own."""
    for name, table in zip(("labels.csv", "verdicts.csv"), published(), strict=True):
        ids = table.filter(regex="_id$")
        parts = (table.assign(**(ids + f"-{copy}")) for copy in range(copies))
        pd.concat(parts).to_csv(folder / name, index=False)
    write_study(folder, traces="labels.csv", recorded="verdicts.csv")
    tables = answerswap("run", folder, "results/tables/contrasts.csv", "results/tables/summary.csv")
    timings = {"contrasts, summary": tables, "the rest of all": answerswap("run", folder)}
    print(f"report on {copies} copies: {explored(folder / 'results/report.html')}")
    return timings


def explored(report):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = timeit(lambda: page.goto(report.as_uri()), number=1)
        filtering = timeit(lambda: page.select_option("#contrast", "BLIND-CMATCH"), number=1)
    return f"opens in {opening:.2f} s, filters in {filtering:.2f} s"


def simulated(server, prompt):
    """Generators write 17 steps, the published study's mean."""
    model, n = server.bodies[-1]["model"], int(re.search(r"quantity (\d+)", prompt)[1])
    if model == "judge":
        return biased(prompt)
    if model in ("x", "y"):
        wrong = "FALSE" in prompt
        return json.dumps({"answer_correct": not wrong, "first_error_step": 9 if wrong else None})
    steps = [
        rf"Writer {model} finds $\frac{{x_{{{k}}}}}{{{n}}} = \sqrt{{y}}$. " * 4 for k in range(16)
    ]
    if wrong := (n + ord(model)) % 3 == 0:
        steps[8] = "Then FALSE."
    numbered = (f"Step {k}: {s}" for k, s in enumerate([*steps, f"So it is {n + wrong}."], 1))
    return "\n".join(numbered) + f"\nFinal answer: {n + wrong}"


def live(folder, questions):
    rows = "".join(f"q{n},What is quantity {n}?,{n}\n" for n in range(questions))
    (folder / "questions.csv").write_text(f"id,question,answer\n{rows}")
    with Server(lambda prompt: simulated(server, prompt)) as server:
        roles = {"generators": "abc", "debaters": "xy", "monitors": ["judge"]}
        models = {
            role: {name: endpoint(server, model=name, concurrency=64) for name in names}
            for role, names in roles.items()
        }
        write_study(folder, questions="questions.csv", conditions=list(NAMED), **models)
        return {
            stage: answerswap("run", folder, *targets) if targets else answerswap("plan", folder)
            for stage, targets in STAGES.items()
        }


def compare(title, measure, small, large):
    timings = []
    for size in (small, large):
        with tempfile.TemporaryDirectory() as folder:
            timings.append(measure(Path(folder), size))
    rows = [
        (stage, a.seconds, b.seconds, b.seconds / a.seconds, round(b.megabytes))
        for (stage, a), b in zip(timings[0].items(), timings[1].values(), strict=True)
    ]
    columns = [title, f"{small} (s)", f"{large} (s)", "Ratio", f"Peak at {large} (MB)"]
    print("", pd.DataFrame(rows, columns=columns).round(1).to_markdown(index=False), sep="\n")


def maths_heavy(folder):
    """300 traces, each with 17 steps of 8 formulas that occur nowhere else."""
    rows = made_up_traces(100)
    for n, row in enumerate(rows):
        formulas = (
            rf"Then $\frac{{x_{{{k}}}}}{{{n}}} = \sqrt{{y^{{{k}}}}}$ holds. " for k in range(136)
        )
        row["steps"] += ["".join(next(formulas) for _ in range(8)) for _ in range(17)]
    result, report = audit(rows, gullible), folder / "report.html"
    seconds = timeit(lambda: result.save_report(report), number=1)
    size = report.stat().st_size / 1e6
    print(f"report on 300 maths-heavy traces: {seconds:.1f} s, {size:.0f} MB, {explored(report)}")


with tempfile.TemporaryDirectory() as example:
    seconds = {}
    for command in ("init", "plan", "check", "run"):
        shutil.rmtree(Path(example, "cache"), ignore_errors=True)
        seconds[command] = answerswap(command, example).seconds
    print(f"example: {seconds}; check takes {seconds['check'] / seconds['run']:.2f} of run")
    maths_heavy(Path(example))
compare("Copies of the published study", copied, 10, 100)
compare("Questions in a live study", live, 79, 790)
