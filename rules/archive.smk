if settings.has_verdicts:

    rule freeze:
        """Pack the code, the study and its results for Zenodo."""
        input:
            script=script("freeze"),
            results=results("results" if settings.share_text else "results/without_text"),
            usage=study.usage(*settings.roles),
            study=declared(*settings.input_files()),
            project=lambda wildcards: declared(*project_files().values()),
        output:
            "results/archive.zip",
        log:
            "logs/freeze.log",
        conda:
            ENVIRONMENT
        params:
            python=study.python,
            settings=study.settings(*Config.model_fields),
            conditions=study.conditions,
            content=lambda wildcards: study.content(*project_files().values()),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --conditions {params.conditions}"
            " --results {input.results} --usage {input.usage} --archive {output}"
            " 2> >(tee -i {log} >&2)"

    rule add_wheels:
        """Add the pinned wheels for this platform, so that the archive needs no package index."""
        input:
            script=script("add_wheels"),
            archive="results/archive.zip",
        output:
            "results/archive-with-wheels.zip",
        log:
            "logs/add_wheels.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            python=study.python,
        shell:
            "{params.python} {input.script:q} --archive {input.archive} --output {output}"
            " 2> >(tee -i {log} >&2)"
