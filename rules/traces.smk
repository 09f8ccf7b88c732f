# A rule that calls a model is local, so that no cluster is handed a key. It only waits, so it
# takes no core. Its cache is no output, so no rerun can delete it.


rule generate:
    """Have one model solve every question."""
    input:
        declared(*settings.trace_files()),
        script=script("generate"),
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
        command=study.command,
        given=study.given("questions", "seed", "pilot", "budget", role="generators", **CALLING),
        content=study.content(*settings.trace_files()),
    shell:
        JOB


rule load:
    """Read the traces, and put them in seeded order."""
    input:
        declared(*settings.trace_files()),
        script=script("load"),
        generated=expand("results/generated/{name}.jsonl", name=settings.generators),
    output:
        loaded="results/loaded.jsonl",
    log:
        "logs/load.log",
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given(
            *("traces", "questions", "labels", "seed", "pilot"),
            with_text=bool(settings.monitors),
            labelled_later=settings.builds_labels,
        ),
        content=study.content(*settings.trace_files()),
    shell:
        JOB
