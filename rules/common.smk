# Each rule hands its script the settings that it may see, as JSON. `content` is one hash of the
# code and of the files that it reads, since Snakemake misses a file that is replaced by an older one.

from answerswap.analysis.catalogue import FIGURES, TABLES
from answerswap.bundle import ROOT
from answerswap.study.config import Config
from answerswap.study.contents import project_files
from answerswap.study.job import plain_errors
from answerswap.study.paths import FORMATS
from answerswap.study.workflow import ANALYSIS, Study, declared, one_of, script

with plain_errors():
    study = Study(workflow)

settings = study.config
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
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
    if settings.claims:
        files += rules.publish.output
    return files


onstart:
    study.start()


onsuccess:
    study.finish()
