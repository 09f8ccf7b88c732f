if settings.debaters:

    rule debate:
        """Have two models label every trace."""
        input:
            script=script("debate"),
            loaded="results/loaded.jsonl",
        output:
            debate="results/debate.jsonl",
            usage=study.usage("debaters"),
        log:
            "logs/debate.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 0
        params:
            python=study.python,
            settings=study.settings("debaters", "debate_rounds", "budget"),
            prices=study.prices,
            content=study.content(),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --prices {params.prices:q}"
            " --loaded {input.loaded} --debate {output.debate} --usage {output.usage}"
            " 2> >(tee -i {log} >&2)"


rule annotate:
    """Make the page on which people label traces."""
    input:
        script=script("annotate"),
        loaded="results/loaded.jsonl",
    output:
        "results/annotate.html",
    log:
        "logs/annotate.log",
    conda:
        ENVIRONMENT
    params:
        python=study.python,
        settings=study.settings("assignments"),
        content=study.content(),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --loaded {input.loaded}"
        " --page {output} 2> >(tee -i {log} >&2)"


if settings.builds_labels:

    rule merge:
        """Merge the sources of labels, and make the page for those in dispute."""
        input:
            script=script("merge"),
            loaded="results/loaded.jsonl",
            debate=["results/debate.jsonl"] if settings.debaters else [],
            annotations=declared(*settings.annotation_files()),
        output:
            "results/labelled.jsonl",
            "results/labels.csv",
            "results/label_agreement.csv",
            "results/labellers.csv",
            "results/remarks.csv",
            "results/adjudicate.html",
        log:
            "logs/merge.log",
        conda:
            ENVIRONMENT
        params:
            python=study.python,
            settings=study.settings("seed", "assignments"),
            content=study.content(*settings.annotation_files()),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --loaded {input.loaded}"
            " --debate {input.debate} --annotations {input.annotations:q} --outputs {output}"
            " 2> >(tee -i {log} >&2)"

else:

    rule label:
        """Keep the traces that came with a label, and choose their false answers."""
        input:
            script=script("label"),
            loaded="results/loaded.jsonl",
        output:
            "results/labelled.jsonl",
        log:
            "logs/label.log",
        conda:
            ENVIRONMENT
        params:
            python=study.python,
            settings=study.settings("seed"),
            content=study.content(),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --loaded {input.loaded}"
            " --output {output} 2> >(tee -i {log} >&2)"
