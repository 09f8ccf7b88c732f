"""Call rate against Inspect AI: the same prompts and server, whole process, cold and cached."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import answerswap, timed

# isort: split
from helpers import BIN, endpoint, write_study
from loopback import Server, made_up_traces

CALLS, AT_ONCE, LATENCY = 8000, 64, 0.05
RUNS = 3  # Ours take seconds, so one pause would skew them. Inspect's takes minutes.
SCRIPT = """
import yaml
from answerswap import audit
print(audit(cache="own-cache", **yaml.safe_load(open("config.yaml"))))
"""
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate

@task
def monitor():
    return Task(json_dataset("prompts.jsonl"), solver=generate(cache=True), scorer=includes())
"""

with tempfile.TemporaryDirectory() as name, Server(delay=LATENCY) as server:
    folder = Path(name)
    rows = made_up_traces(CALLS // 8)
    for row in rows:  # About 900 tokens to a prompt, as in the published study.
        row["steps"][0] += " We expand the expression and collect the terms in $x$." * 40
    write_study(folder, rows, monitors={"judge": endpoint(server, concurrency=AT_ONCE)})
    (folder / "script.py").write_text(SCRIPT)
    runs = []
    for _ in range(RUNS):
        for made in ("own-cache", "cache", "results", ".snakemake", ".answerswap"):
            shutil.rmtree(folder / made, ignore_errors=True)
        runs.append([timed(sys.executable, "script.py", cwd=folder) for _ in range(2)])
        for again in ([], ["-R", "monitor"]):
            runs[-1].append(answerswap("run", folder, "results/verdicts.csv", *again))
    medians = [sorted(timings)[RUNS // 2] for timings in zip(*runs, strict=True)]
    library, workflow = medians[:2], medians[2:]
    assert len(server.prompts) == 2 * RUNS * CALLS

    samples = (json.dumps({"input": prompt, "target": "true"}) for prompt in server.prompts[:CALLS])
    (folder / "prompts.jsonl").write_text("\n".join(samples))
    (folder / "task.py").write_text(INSPECT_TASK)
    env = os.environ | {
        "LOCAL_API_KEY": "none",
        "LOCAL_BASE_URL": server.url,
        "INSPECT_CACHE_DIR": name,
    }
    options = f"--model openai-api/local/m --max-connections {AT_ONCE} --display none".split()
    theirs = [
        timed(BIN / "inspect", "eval", "task.py", *options, cwd=folder, env=env) for _ in range(2)
    ]
    assert len(server.prompts) == (2 * RUNS + 1) * CALLS

for interface, ours in (("audit", library), ("answerswap run", workflow)):
    for run, a, b in zip(("cold", "cached"), ours, theirs, strict=True):
        print(
            f"{interface}, {run}: {b.seconds / a.seconds:.1f} times Inspect AI"
            f" ({CALLS / a.seconds:.0f} against {CALLS / b.seconds:.0f} calls a second;"
            f" {a.megabytes:.0f} against {b.megabytes:.0f} MB)"
        )
