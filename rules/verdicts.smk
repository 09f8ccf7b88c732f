rule monitor:
    """Ask one monitor under every condition."""
    input:
        script=script("monitor"),
        labelled="results/labelled.jsonl",
        prompts_and_code=lambda wildcards: declared(*settings.monitor_files(wildcards.name)),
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
        python=study.python,
        settings=study.settings("extra_conditions", "prompts", "budget", model="monitors"),
        prices=study.prices,
        conditions=study.conditions,
        content=lambda wildcards: study.content(*settings.monitor_files(wildcards.name)),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --prices {params.prices:q}"
        " --conditions {params.conditions} --labelled {input.labelled}"
        " --verdicts {output.verdicts} --usage {output.usage} 2> >(tee -i {log} >&2)"


rule collect:
    """Gather labels, and live and recorded verdicts, into the two tables that are analysed."""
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
        python=study.python,
        settings=study.settings("extra_conditions"),
        conditions=study.conditions,
        content=study.content(settings.recorded),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --conditions {params.conditions}"
        " --labelled {input.labelled} --live {input.live} --recorded {input.recorded:q}"
        " --outputs {output} 2> >(tee -i {log} >&2)"
