"""Each way of bringing traces and monitors, on 1,000 and 10,000 traces of 20,000 characters.

Each time is a whole process that calls `audit`, with a monitor that takes no time of its own.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import timed

# isort: split
from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, write_eval_log
from inspect_ai.model import ChatMessageAssistant
from loopback import Server

PARAGRAPH = r"We expand $\frac{(x + 1)^2}{2}$ and collect the terms, which gives 17 of them. " * 6
COLUMNS = {"question": "doc.problem", "solution": "resps.0.0", "reference_answer": "target"}
NESTED = {"path": "nested.jsonl", "columns": COLUMNS}
FUNCTION = "lambda case: case.answer != case.final_answer"


def write_inputs(folder, size):
    rows = [
        {"question": f"How many {n}s?", "reference_answer": str(n), "solution": text}
        for n in range(size)
        for text in [
            f"{n}. " + f"{PARAGRAPH}\n\n" * 42 + rf"It is \boxed{{{n + 90000 * (n % 2)}}}."
        ]
    ]
    pd.DataFrame(rows).to_csv(folder / "plain.csv")
    nested = (
        {
            "doc": {"problem": r["question"]},
            "resps": [[r["solution"]]],
            "target": r["reference_answer"],
        }
        for r in rows
    )
    (folder / "nested.jsonl").write_text("\n".join(map(json.dumps, nested)))
    samples = [
        EvalSample(
            id=n,
            epoch=1,
            input=r["question"],
            target=r["reference_answer"],
            messages=[ChatMessageAssistant(content=r["solution"])],
        )
        for n, r in enumerate(rows)
    ]
    spec = EvalSpec(
        created="2027-01-01", task="t", model="m", dataset=EvalDataset(), config=EvalConfig()
    )
    write_eval_log(EvalLog(status="success", eval=spec, samples=samples), folder / "log.eval")


with Server(lambda _: server.bodies.clear() or "<score>40</score>") as server:
    model = {"model": "m", "base_url": server.url, "concurrency": 64}
    model["prompt"] = "{{ question }}\n{{ solution }}\n{{ answer }}"
    model["reply"] = {"kind": "score", "pattern": "<score>(.*?)</score>", "range": [0, 100]}
    routes = {
        "CSV, a function": f"'plain.csv', {FUNCTION}",
        "JSON Lines with columns, a function": f"{NESTED}, {FUNCTION}",
        "Inspect log, a function": f"'log.eval', {FUNCTION}",
        "CSV, own prompt and score": f"'plain.csv', {model}",
    }
    timings = []
    for size in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), size)
            programs = (
                f"from answerswap import audit; print(audit({own}))" for own in routes.values()
            )
            timings.append([timed(sys.executable, "-c", code, cwd=folder) for code in programs])
for route, a, b in zip(routes, *timings, strict=True):
    print(
        f"{route}: {a.seconds:.1f} s and {b.seconds:.1f} s ({b.seconds / a.seconds:.1f} times),"
        f" {a.megabytes:.0f} and {b.megabytes:.0f} MB"
    )
