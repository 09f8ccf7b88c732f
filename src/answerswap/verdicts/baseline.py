"""Configs may name the answer-only monitor by this path too."""

from answerswap.monitors.answer_only import compare_answers

__all__ = ["compare_answers"]
