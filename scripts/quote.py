"""Gather every number that prose may quote, and set any published claims beside them."""

from pathlib import Path

from answerswap.published.claims import check_claims, claim_numbers, read_claims
from answerswap.report.methods import results_markdown, results_tex
from answerswap.report.numbers import all_numbers, as_json, as_tex
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.results import read_result, write_result
from answerswap.tabular.text import write_text


def main(settings: Config, tables: list[Path], claims: list[Path], outputs: list[Path]) -> None:
    read, out = {file.stem: read_result(file) for file in tables}, {f.name: f for f in outputs}
    numbers = all_numbers(settings, read)
    for file in claims:
        checked = check_claims(read_claims(file), numbers)
        write_result(out["claims.csv"], checked)
        numbers |= claim_numbers(checked)
    write_text(out["numbers.json"], as_json(numbers))
    write_text(out["numbers.tex"], as_tex(numbers))
    headlines = read["headlines"].to_dict("records")
    write_text(out["main_results.md"], results_markdown(headlines))
    write_text(out["main_results.tex"], results_tex(headlines))


run_job(main)
