# A rule that calls a model is local, so that no cluster is handed a key. It only waits, so it
# takes no core. Its cache is no output, so no rerun can delete it.


rule generate:
    """Have one model solve every question."""
    input:
        script=script("generate"),
        questions=declared(*settings.trace_files()),
    output:
        solutions="results/generated/{name}.jsonl",
        usage="results/usage/generators/{name}.json",
    log:
        "logs/generate/{name}.log",
    wildcard_constraints:
        name=one_of(settings.generators),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 0
    params:
        python=study.python,
        settings=study.settings("questions", "seed", "pilot", "budget", model="generators"),
        prices=study.prices,
        content=study.content(*settings.trace_files()),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --prices {params.prices:q}"
        " --solutions {output.solutions} --usage {output.usage} 2> >(tee -i {log} >&2)"


rule load:
    """Read the traces, and put them in seeded order."""
    input:
        script=script("load"),
        files=declared(*settings.trace_files()),
        generated=expand("results/generated/{name}.jsonl", name=settings.generators),
    output:
        "results/loaded.jsonl",
    log:
        "logs/load.log",
    conda:
        ENVIRONMENT
    params:
        python=study.python,
        settings=study.settings("traces", "questions", "labels", "seed", "pilot"),
        with_text=bool(settings.monitors),
        labelled_later=settings.builds_labels,
        content=study.content(*settings.trace_files()),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --generated {input.generated}"
        " --with-text {params.with_text} --labelled-later {params.labelled_later}"
        " --loaded {output} 2> >(tee -i {log} >&2)"
