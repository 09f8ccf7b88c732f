"""Fill the post and the paper with the numbers."""

from pathlib import Path

from answerswap.published.documents import render_paper, render_post
from answerswap.study.config import Config
from answerswap.study.ending import csv_rows
from answerswap.study.job import run_job
from answerswap.tabular.text import read_json, write_text


def main(
    settings: Config,
    numbers: Path,
    claims: Path,
    post_source: Path,
    paper_sources: list[Path],
    post: Path,
    paper: Path,
) -> None:
    known = read_json(numbers)
    write_text(post, render_post(post_source, settings, known))
    paper.write_bytes(render_paper(paper_sources, settings, known, csv_rows(claims)))


run_job(main)
