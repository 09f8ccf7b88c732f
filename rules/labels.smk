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
            command=study.command,
            given=study.given("debaters", "debate_rounds", "budget", **CALLING),
        shell:
            JOB


rule annotate:
    """Make the page on which people label traces."""
    input:
        script=script("annotate"),
        loaded="results/loaded.jsonl",
    output:
        page="results/annotate.html",
    log:
        "logs/annotate.log",
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given("assignments"),
    shell:
        JOB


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
            command=study.command,
            given=study.given("seed", "assignments"),
            content=study.content(*settings.annotation_files()),
        shell:
            JOB

else:

    rule label:
        """Keep the traces that came with a label, and choose their false answers."""
        input:
            script=script("label"),
            loaded="results/loaded.jsonl",
        output:
            output="results/labelled.jsonl",
        log:
            "logs/label.log",
        conda:
            ENVIRONMENT
        params:
            command=study.command,
            given=study.given("seed"),
        shell:
            JOB
