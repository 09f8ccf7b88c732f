"""Keeping keys out of Snakemake's records and logs, and out of a cluster's spool."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from answerswap.hashing import digest
from answerswap.settings.models import Model, without_folder
from answerswap.study.config import Config

KEPT_BACK = "ANSWERSWAP_KEPT_BACK"
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|HEADERS", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/@]+:[^/@]+@")


def sealed(model: Model) -> dict[str, Any]:
    """Return a model's settings, with a hash in place of any that could hold a secret."""
    settings = model.model_dump(mode="json", exclude_unset=True)
    if not model.may_hold_secrets:
        return settings
    url = urlsplit(str(model.base_url))
    hidden = {"model": without_folder(str(model.model)), "base_url": f"{url.scheme}://{url.netloc}"}
    return settings | hidden | {"extra_body": {"sealed": digest(settings)}}


def keep_keys_back(config: Config) -> None:
    """Take keys out of this process's environment, which a cluster copies for each job.

    The jobs that call models run here, and find the keys in the environment that it started with.
    """
    named = {model.api_key_env for model in config.accounts.values()}
    secret = [
        name
        for name, value in os.environ.items()
        if name in named
        or _PASSWORD_IN_URL.search(value)
        or (_SECRET.search(name) and not name.startswith("SLURM_"))
    ]
    for name in secret:
        del os.environ[name]
    os.environ[KEPT_BACK] = " ".join(secret)
