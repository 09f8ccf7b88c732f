"""Making studies, and running them as users do."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from answerswap.launch.outline import checked_conditions
from answerswap.verdicts.monitor import write_monitored

from answerswap.study import paths
from answerswap.study.config_file import load_config

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
# Third-party files that the project may not redistribute. Tests that need them skip without them.
OUTSIDE = ROOT.parent / "shared"
needs_outside_data = pytest.mark.skipif(not OUTSIDE.is_dir(), reason="third-party data is absent")


def write_study(folder, rows=None, **config):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    if rows is not None:
        (folder / "traces.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        config = {"traces": "traces.jsonl"} | config
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def endpoint(server, **settings):
    return {"model": "m", "base_url": server.url} | settings


def checked():
    config = load_config()
    return config, checked_conditions(config)


def ask(name="judge"):
    """Run one monitor's job in this process, and give its verdicts."""
    config, conditions = checked()
    write_monitored(config, name, *conditions)
    return pd.DataFrame(map(json.loads, paths.monitored(name).read_text().splitlines()))


def run(*command, cwd=None, fails=False, **options):
    """A command's whole output. It must succeed, or fail, as expected, and with no traceback."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=900,
        **options,
    )
    assert bool(done.returncode) == fails, done.stdout[-4000:]
    assert "Traceback" not in done.stdout, done.stdout[-4000:]
    return done.stdout


def answerswap(*arguments, **options):
    return run(BIN / "answerswap", *arguments, **options)


def published():
    return (pd.read_csv(ROOT / "data" / name) for name in ("labels.csv", "verdicts.csv"))
