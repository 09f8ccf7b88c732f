if settings.has_verdicts:

    rule freeze:
        """Pack the code, the study and its results for Zenodo."""
        input:
            declared(*settings.input_files()),
            lambda wildcards: declared(*project_files().values()),
            script=script("freeze"),
            results=results("results" if settings.share_text else "results/without_text"),
            usage=study.usage(*settings.roles),
        output:
            archive="results/archive.zip",
        log:
            "logs/freeze.log",
        conda:
            ENVIRONMENT
        params:
            command=study.command,
            given=study.given(*Config.model_fields, conditions=study.conditions),
            content=lambda wildcards: study.content(
                *settings.input_files(), *project_files().values()
            ),
        shell:
            JOB

    rule add_wheels:
        """Add the pinned wheels for this platform, so that the archive needs no package index."""
        input:
            script=script("add_wheels"),
            archive="results/archive.zip",
        output:
            output="results/archive-with-wheels.zip",
        log:
            "logs/add_wheels.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            command=study.command,
            given=study.given(),
        shell:
            JOB
