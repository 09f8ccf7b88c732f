from answerswap.launch.workflow import Study, one_of, repeat_errors_at_exit
from answerswap.study import paths
from answerswap.study.errors import plain_errors
from answerswap.study.outputs import FIGURES, FORMATS

with plain_errors():
    study = Study(config, workflow.deployment_settings.deployment_method)

ENVIRONMENT = str(study.root / "envs" / "environment.yaml")


onerror:
    repeat_errors_at_exit(study.started)
