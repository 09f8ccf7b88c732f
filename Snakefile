# questions -> traces -> labels -> verdicts -> tables -> figures -> documents -> archive
#
# The study is the config.yaml (or config/config.yaml) in the working directory.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/traces.smk"
include: "rules/labels.smk"
include: "rules/verdicts.smk"
include: "rules/tables.smk"
include: "rules/figures.smk"
include: "rules/documents.smk"
include: "rules/archive.smk"


rule all:
    """Build all that the study allows, show the headlines, and fail if a claim differs."""
    default_target: True
    input:
        script=script("conclude"),
        results=results(),
    log:
        "logs/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=study.python,
        settings=study.settings("pilot", "monitors", "debaters"),
        has=study.has,
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --has {params.has:q}"
        " --results {input.results:q} 2> >(tee -i {log} >&2)"
