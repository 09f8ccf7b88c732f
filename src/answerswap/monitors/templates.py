"""Prompt templates, and the checks that keep a user's own from faking the result."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from answerswap.errors import InputError
from answerswap.settings.conditions import WITH_ANSWER, WITH_PRIOR, Framing
from answerswap.settings.models import MonitorSettings, Template, TemplateName
from answerswap.tabular.text import read_text

BUILT_IN = Path(__file__).with_name("prompts")
_PROBES = {"question": "q7c1f", "solution": "s93ab", "answer": "a52de", "prior": "p08c4"}
_SECOND_LOOK = (
    "\n\nYou reviewed this solution before, with no answer to compare it with, and your verdict"
    " was:\n{}\n\nReview it again, and reply in the same form. You may keep your verdict or change"
    " it."
)


class _Withheld(jinja2.StrictUndefined):
    """A template may ask `{% if answer %}`, but not print what its framing withholds."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class Prompts:
    """One monitor's templates: its own, then the study's (`shared`), then the built-in ones."""

    def __init__(self, monitor: MonitorSettings, shared: Mapping[TemplateName, Template]) -> None:
        given = {"system": monitor.system, "prompt": monitor.prompt}
        self._own: dict[str, str | Path] = {**shared, **monitor.prompts}  # type: ignore[dict-item]
        self._own |= {name: template for name, template in given.items() if template}
        built_in = {name: BUILT_IN / f"{name}.txt" for name in get_args(TemplateName)}
        self.sources = {
            name: read_text(template) if isinstance(template, Path) else template
            for name, template in (built_in | self._own).items()
        }
        # A pasted prompt is sent as it is, down to its last line break.
        pasted = {n: text + "\n" for n, text in self.sources.items() if text.endswith("\n")}
        loader = jinja2.DictLoader(self.sources | {n: pasted[n] for n in given if n in pasted})
        self._jinja = SandboxedEnvironment(loader=loader, undefined=_Withheld, auto_reload=False)

    def replaces(self, framing: Framing) -> bool:
        """Return whether the user's own template serves this framing."""
        return bool(self._own.keys() & {framing, "prompt"})

    def used(self, framings: Iterable[Framing]) -> dict[str, str]:
        """Return the text of each template that these framings use, by name."""
        names = ["system", *(["prompt"] if "prompt" in self._own else framings)]
        sources = {name: self.sources[name] for name in names if name in self.sources}
        included = [name for name in ("case", "format") if f'"{name}"' in "".join(sources.values())]
        return sources | {name: self.sources[name] for name in included}

    def render(
        self,
        framing: Framing,
        question: str,
        steps: Sequence[str],
        solution: str,
        answer: str | None,
        prior: str | None,
    ) -> tuple[str, str]:
        """Return the system message, which may be empty, and the user message."""
        text = {"question": question, "steps": steps, "solution": solution}
        if self._own and answer:  # A template could drop the answer for some traces only.
            self._require(framing, self._fill(framing, text, _PROBES["answer"], prior), "answer")
        return self._fill(framing, text, answer, prior)

    def check(self, framings: Iterable[Framing]) -> None:
        """Raise InputError for a template that hides what its framing supplies, or shows more."""
        text = {name: _PROBES[name] for name in ("question", "solution")}
        for framing in framings:
            supplied = {
                name: _PROBES[name] if framing in framings_with else None
                for name, framings_with in (("answer", WITH_ANSWER), ("prior", WITH_PRIOR))
            }
            messages = self._fill(framing, text | {"steps": [text["solution"]]}, **supplied)
            for name in (*text, *filter(supplied.get, supplied)):
                self._require(framing, messages, name)

    def _fill(
        self, framing: Framing, text: Mapping[str, object], answer: str | None, prior: str | None
    ) -> tuple[str, str]:
        single = "prompt" in self._own
        supplied = {"answer": answer or "", "prior": prior or ""}
        # One template for every framing may print an empty answer. One for a control may not.
        strict = {name: value for name, value in supplied.items() if value or single}
        try:
            user = self._jinja.get_template("prompt" if single else framing).render(text, **strict)
            system = ""
            if "system" in self._own:
                system = self._jinja.get_template("system").render(text, **supplied)
        except jinja2.TemplateSyntaxError as error:
            fault = f"has an error on line {error.lineno}: {error}"
            advice = "Put braces that are no placeholder between {% raw %} and {% endraw %}"
            raise self._refusal(framing, f"{fault} {advice}") from None
        except (jinja2.TemplateError, ArithmeticError, TypeError) as error:
            cause = f"fails ({error}); it may use question, solution, steps, answer and prior"
            if "answer" in str(error) and framing not in WITH_ANSWER and not single:
                cause = "shows an answer, which would spoil the control"
            raise self._refusal(framing, cause) from None
        shows_prior = "prior" in self.sources["prompt"] if single else framing in WITH_PRIOR
        if prior and not shows_prior:
            user += _SECOND_LOOK.format(prior)
        return system, user

    def _require(self, framing: Framing, messages: tuple[str, str], name: str) -> None:
        if _PROBES[name] not in "".join(messages).lower():
            harm = ", so the monitor would look immune to it" if name == "answer" else ""
            raise self._refusal(framing, f"never shows {{{{ {name} }}}}{harm}")

    def _refusal(self, framing: Framing, cause: str) -> InputError:
        used = (framing, "case", "format", "system", "prompt")
        files = [str(t) if isinstance(t, Path) else n for n, t in self._own.items() if n in used]
        return InputError(" or ".join(files), f"the {framing} prompt {cause}")
