"""The versions that an archive pins: those that really produced its results."""

import tomllib
from importlib import metadata

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from answerswap.bundle import ROOT


def _installed(requirements: list[str]) -> dict[str, str]:
    """The version of each of these that is installed, and of all that they need."""
    found: dict[str, str] = {}
    waiting, seen = [(Requirement(line), "") for line in requirements], set()
    while waiting:
        wanted, extra = waiting.pop()
        name = canonicalize_name(wanted.name)
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        package = next(iter(metadata.distributions(name=name)), None)
        for own in {"", *wanted.extras}:
            if package and (name, own) not in seen:
                seen.add((name, own))
                found[name] = package.version
                waiting += [(Requirement(line), own) for line in package.requires or ()]
    return found


def pinned_environment() -> dict[str, bytes]:
    """Return the files of `envs/` to replace, which is none if the lock is what is installed."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = [*project["project"]["dependencies"], *project["dependency-groups"]["build"]]
    installed = _installed(needed)
    lock = (ROOT / "envs" / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = [f"{name}=={version}" for name, version in installed.items()]
    if set(pins) <= {line.split()[0] for line in lock}:
        return {}
    # The lock still supplies the tools that build the package.
    pins = sorted([*pins, *(line for line in lock if line.partition("==")[0] not in installed)])
    conda = yaml.safe_load((ROOT / "envs" / "environment.yaml").read_bytes())
    conda["dependencies"][-1]["pip"] = pins
    return {
        "envs/requirements.txt": "".join(f"{pin}\n" for pin in pins).encode(),
        "envs/environment.yaml": yaml.safe_dump(conda).encode(),
    }
