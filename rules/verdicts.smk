rule monitor:
    """Ask one monitor under every condition. Its cache is no output, so no rerun can delete it."""
    input:
        study.label_inputs,
    output:
        paths.monitored("{monitor}"),
        paths.usage("monitors", "{monitor}"),
    log:
        "logs/monitor/{monitor}.log",
    wildcard_constraints:
        monitor=one_of(study.config.monitors),
    conda:
        ENVIRONMENT
    # A monitor only waits, so --cores does not hold it back.
    threads: 0
    params:
        depends=lambda wildcards: study.depends_on_monitor(wildcards.monitor),
    shell:
        study.script("monitor", "{wildcards.monitor}", *study.conditions)


rule collect:
    """Gather labels, and live and recorded verdicts, into the two tables that are analysed."""
    input:
        study.label_inputs,
        study.recorded,
        [paths.monitored(name) for name in study.config.monitors],
    output:
        paths.TRACES,
        paths.VERDICTS,
        paths.INTAKE,
    log:
        "logs/collect.log",
    conda:
        ENVIRONMENT
    params:
        depends=study.depends_on_labels("verdicts", "extra_conditions", files=study.recorded),
        conditions=study.conditions,
    shell:
        study.script("collect", "{params.conditions}")
