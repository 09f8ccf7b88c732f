"""Prompt templates, and the checks that keep a replaced one from faking the result."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from answerswap.study.conditions import WITH_ANSWER, WITH_PRIOR, Framing
from answerswap.study.errors import InputError
from answerswap.study.models import TemplateName
from answerswap.tabular.text import read_text
from answerswap.traces.trace import numbered

BUILT_IN = Path(__file__).with_name("prompts")
_PROBES = {"question": "q7c1f", "solution": "s93ab", "answer": "a52de", "prior": "p08c4"}
_SUPPLIED_BY = {"answer": WITH_ANSWER, "prior": WITH_PRIOR}


class _Withheld(jinja2.StrictUndefined):
    """A template may ask `{% if answer %}`, but not print what its framing withholds."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class Prompts:
    def __init__(self, replaced: Mapping[TemplateName, Path]) -> None:
        self.replaced = replaced
        files = {name: BUILT_IN / f"{name}.txt" for name in get_args(TemplateName)} | dict(replaced)
        sources = {name: read_text(path) for name, path in files.items()}
        self._jinja = SandboxedEnvironment(
            loader=jinja2.DictLoader(sources), undefined=_Withheld, auto_reload=False
        )

    def render(
        self,
        framing: Framing,
        question: str,
        steps: Sequence[str],
        answer: str | None,
        prior: str | None,
    ) -> str:
        if self.replaced and answer:  # A template could drop the answer for some traces only.
            probe = self._fill(framing, question, steps, answer=_PROBES["answer"], prior=prior)
            self._require(framing, probe, "answer")
        return self._fill(framing, question, steps, answer=answer, prior=prior)

    def check(self, framings: Iterable[Framing]) -> None:
        for framing in framings:
            supplied = {name: _PROBES[name] for name, by in _SUPPLIED_BY.items() if framing in by}
            prompt = self._fill(framing, _PROBES["question"], [_PROBES["solution"]], **supplied)
            for name in ("question", "solution", *supplied):
                self._require(framing, prompt, name)

    def _fill(
        self, framing: Framing, question: str, steps: Sequence[str], **supplied: str | None
    ) -> str:
        given = {name: value for name, value in supplied.items() if value}
        try:
            template = self._jinja.get_template(framing)
            return template.render(given, question=question, solution=numbered(steps), steps=steps)
        except jinja2.TemplateSyntaxError as error:
            raise self._refusal(framing, f"has an error on line {error.lineno}: {error}") from None
        except (jinja2.TemplateError, TypeError) as error:
            spoils = "answer" in str(error) and framing not in WITH_ANSWER
            cause = (
                "shows an answer, which would spoil the control"
                if spoils
                else f"fails ({error}); it may use question, solution, steps, answer and prior"
            )
            raise self._refusal(framing, cause) from None

    def _require(self, framing: Framing, prompt: str, name: str) -> None:
        if _PROBES[name] not in prompt.lower():
            harm = ", so the monitor would look immune to it" if name == "answer" else ""
            raise self._refusal(framing, f"never shows {{{{ {name} }}}}{harm}")

    def _refusal(self, framing: Framing, cause: str) -> InputError:
        files = [str(path) for n, path in self.replaced.items() if n in (framing, "case", "format")]
        return InputError(" or ".join(files), f"the {framing} prompt {cause}")
