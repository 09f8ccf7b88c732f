rule monitor:
    """Ask one monitor under every condition."""
    input:
        lambda wildcards: declared(*settings.monitor_files(wildcards.name)),
        script=script("monitor"),
        labelled="results/labelled.jsonl",
    output:
        verdicts="results/monitors/{name}.jsonl",
        usage="results/usage/monitors/{name}.json",
    log:
        "logs/monitor/{name}.log",
    wildcard_constraints:
        name=one_of(settings.monitors),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 0
    params:
        command=study.command,
        given=study.given(
            *("extra_conditions", "prompts", "budget"),
            role="monitors",
            conditions=study.conditions,
            **CALLING,
        ),
        content=lambda wildcards: study.content(*settings.monitor_files(wildcards.name)),
    shell:
        JOB


rule collect:
    """Gather labels, and live and recorded verdicts, into the tables that are analysed."""
    input:
        script=script("collect"),
        labelled="results/labelled.jsonl",
        live=expand("results/monitors/{name}.jsonl", name=settings.monitors),
        recorded=declared(settings.recorded),
    output:
        "results/traces.csv",
        "results/verdicts.csv",
        "results/intake.csv",
    log:
        "logs/collect.log",
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given("extra_conditions", conditions=study.conditions),
        content=study.content(settings.recorded),
    shell:
        JOB
