# questions -> traces -> labels -> verdicts -> tables -> figures -> documents -> archive
#
# The study is the config.yaml (or config/config.yaml) in the working directory.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/labels.smk"
include: "rules/verdicts.smk"
include: "rules/tables.smk"
include: "rules/figures.smk"
include: "rules/documents.smk"
include: "rules/archive.smk"


rule all:
    """Build all that the study allows, say what was skipped, and fail if a claim differs."""
    default_target: True
    input:
        study.targets(),
    log:
        "logs/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        study.script("conclude", *study.conditions)
