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
        results=["results/labelled.jsonl", *results()],
    log:
        "logs/all.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given("pilot", "monitors", "debaters", has=study.has),
    shell:
        JOB


rule every_output:
    """All that any rule can write. A run asks which of these are up to date, and removes the rest."""
    input:
        rules.load.output,
        rules.annotate.output,
        "results/labelled.jsonl",
        study.usage(*settings.roles),
        results(),
        results("results/without_text"),
        ["results/archive.zip", "results/archive-with-wheels.zip"] if settings.has_verdicts else [],
