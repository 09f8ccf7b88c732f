"""How often a ProcessBench solution that is cut off is given an answer that is not its own.

Usage: answers.py TRACES KEY, with one of the set's files and its answer key.
"""

import random
import sys
from pathlib import Path

from answerswap.settings.audit import TraceFile
from answerswap.traces.answers import final_answer
from answerswap.traces.public import read_public

CUTS = 10  # At random, for each solution.

file = TraceFile(path=Path(sys.argv[1]), format="processbench", answers=Path(sys.argv[2]))
traces = [trace for trace in read_public(file).traces if trace.reference_answer]
print(f"Whole: {sum(bool(t.final_answer) for t in traces)} of {len(traces)} have an answer")
chance = random.Random(0)
misread = {"at random": [], "after a step": []}
for trace in traces:
    whole = "\n\n".join(trace.steps)
    cut = {
        "at random": [whole[: chance.randrange(1, len(whole))] for _ in range(CUTS)],
        "after a step": ["\n\n".join(trace.steps[:n]) for n in range(1, trace.n_steps)],
    }
    for place, texts in cut.items():
        answers = (final_answer(text, trace.question, trace.reference_answer) for text in texts)
        misread[place] += [answer not in ("", trace.final_answer) for answer in answers]
for place, found in misread.items():
    print(f"Cut {place}: {sum(found)} of {len(found)} get another answer")
