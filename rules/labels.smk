rule generate:
    """Have one model solve every question."""
    input:
        study.config.trace_files(),
    output:
        paths.generated("{generator}"),
        paths.usage("generators", "{generator}"),
    log:
        "logs/generate/{generator}.log",
    wildcard_constraints:
        generator=one_of(study.config.generators),
    conda:
        ENVIRONMENT
    threads: 0
    params:
        depends=study.depends_on_traces("traces", "generators"),
    shell:
        study.script("generate", "{wildcards.generator}")


if study.config.debaters:

    rule debate:
        """Have two models label every trace."""
        input:
            study.trace_inputs,
        output:
            paths.DEBATE,
            study.usage_files("debaters"),
        log:
            "logs/debate.log",
        conda:
            ENVIRONMENT
        threads: 0
        params:
            depends=study.depends_on_traces("labels", "debaters", "debate_rounds"),
        shell:
            study.script("debate")


rule annotate:
    """Make the page on which a person labels traces."""
    input:
        study.trace_inputs,
    output:
        paths.ANNOTATE,
    log:
        "logs/annotate.log",
    conda:
        ENVIRONMENT
    params:
        depends=study.depends_on_traces("labels"),
    shell:
        study.script("annotate")


rule adjudicate:
    """Merge the sources of labels, and make the page for those in dispute."""
    input:
        study.label_inputs,
    output:
        paths.LABELS,
        paths.AGREEMENT,
        paths.ADJUDICATE,
    log:
        "logs/adjudicate.log",
    conda:
        ENVIRONMENT
    params:
        depends=study.depends_on_labels("labels"),
    shell:
        study.script("adjudicate")
