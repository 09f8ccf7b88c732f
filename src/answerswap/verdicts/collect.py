"""The two tables that every analysis starts from, and the account of what went into them."""

import pandas as pd

from answerswap.labels.frame import label_frame
from answerswap.labels.standard import labelled_traces
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.tabular.results import write_result
from answerswap.tabular.text import read_records
from answerswap.verdicts.eligibility import intake_account
from answerswap.verdicts.recorded import read_recorded, verdict_frame


def write_collected(config: Config, *conditions: str) -> None:
    intake = labelled_traces(config)
    live = [row for name in config.monitors for _, row in read_records(paths.monitored(name))]
    frames = [verdict_frame(live), *([read_recorded(config, intake)] if config.recorded else [])]
    verdicts = pd.concat(frames).sort_values(["monitor", "condition", "trace_id"])
    verdicts = verdicts[verdicts["condition"].isin(conditions)]
    account = intake_account(config, intake, conditions)
    if canaries := sorted({trace.canary for trace in intake.traces} - {""}):
        verdicts["canary"] = " ".join(canaries)
    write_result(paths.TRACES, label_frame(intake.traces))
    write_result(paths.VERDICTS, verdicts.reset_index(drop=True))
    write_result(paths.INTAKE, pd.DataFrame(account, columns=["note", "traces"]))
