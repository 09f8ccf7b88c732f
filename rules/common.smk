# A script takes a rule's named files as arguments, and the settings and values that it is `given`.
# `content` is a hash of the user's files, since Snakemake misses one that is replaced by an older one.

from answerswap.analysis.catalogue import FIGURES, TABLES
from answerswap.bundle import ROOT
from answerswap.settings.audit import Analysis
from answerswap.study import run
from answerswap.study.config import Config
from answerswap.study.contents import project_files
from answerswap.study.job import plain_errors
from answerswap.study.paths import FORMATS
from answerswap.study.workflow import declared, one_of, script

with plain_errors():
    study = run.begin(workflow)

settings = study.config
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
JOB = "{params.command} {params.given:q} {log} 2> >(tee -i {log} >&2)"
CALLING = {"prices": study.prices, "renewals": study.renewals}
TABLE_FILES = expand("results/tables/{name}.csv", name=study.tables)
CLAIMS = ["results/claims.csv"] if settings.claims else []


def results(pages="results"):
    """What `all` builds. `pages` is the folder of the report and the methods."""
    files = []
    if settings.builds_labels:
        files += [*rules.annotate.output, *rules.merge.output[1:]]
    if settings.has_verdicts:
        files += [*rules.collect.output, *TABLE_FILES, *rules.quote.output]
        files += expand(rules.draw.output, figure=study.figures)
        files += [f"{pages}/report.html", f"{pages}/methods.md"]
    if settings.published and settings.claims:
        files += rules.publish.output
    return files


onstart:
    run.start(workflow, study)


onsuccess:
    run.finish(study)
