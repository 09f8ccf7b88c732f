"""`python -m answerswap` is the `answerswap` command."""

from answerswap.study.cli import app

app(prog_name="answerswap")
