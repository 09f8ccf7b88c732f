"""Finding the prompts that a server cut to fit its window, and then answered as if whole."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from answerswap.calls.reply import Reply

SMALLEST_WINDOW = 1024  # Tokens. Ollama cuts to half of a window of at least 2,048.
SPARSE = 4.5  # Bytes for each token. A prompt that is denser than this has lost nothing.
TOO_SPARSE = 8  # The only measure while there is nothing to compare with.
KEPT = 0.7  # Of the tokens that the model's other replies lead one to expect.
FEWEST_TO_COMPARE = 3

Count = tuple[int, float]  # A prompt's bytes, and the tokens that the server counted in it.


def shortened(replies: Iterable[Reply]) -> set[tuple[str, int, float]]:
    """Return (model, bytes, tokens) for each prompt that has too few tokens for its size."""
    by_model = defaultdict(set)
    for reply in replies:
        if reply.counted and reply.prompt_size and reply.usage.input:
            by_model[reply.model].add((reply.prompt_size, reply.usage.input))
    return {(model, *count) for model, counts in by_model.items() for count in _cut(sorted(counts))}


def _cut(counts: list[Count]) -> Iterable[Count]:
    """Each prompt is compared with the shorter ones that were whole."""
    sizes = defaultdict(list)
    for size, tokens in counts:
        sizes[tokens].append(size)
    whole: list[Count] = []
    fitted, line = 0, (0.0, 0.0)
    for size, tokens in counts:
        expected = tokens
        if tokens >= SMALLEST_WINDOW and size > SPARSE * tokens:
            if len(whole) < FEWEST_TO_COMPARE:
                expected = KEPT**-1 * size / TOO_SPARSE if tokens > 2000 else tokens
            else:
                if len(whole) > 1.1 * fitted:
                    fitted, line = len(whole), _line(whole)
                expected = line[0] + line[1] * size
            # One count for prompts of many sizes, and no count above it, is the window itself.
            same = sizes[tokens]
            at_the_window = len(same) > 2 and same[-1] > 1.2 * same[0] and tokens == max(sizes)
            if tokens < KEPT * expected or (at_the_window and size > 1.2 * SPARSE * tokens):
                yield size, tokens
                continue
        whole.append((size, tokens))


def _line(counts: list[Count]) -> tuple[float, float]:
    """Tokens as intercept and slope. The intercept is a chat template or a hidden system prompt."""
    slope = median(tokens / size for size, tokens in counts)
    halves = counts[: len(counts) // 2], counts[len(counts) // 2 :]
    (x0, y0), (x1, y1) = (map(median, zip(*half, strict=True)) for half in halves)
    if x1 > 1.1 * x0:
        slope = min(slope, max(0, (y1 - y0) / (x1 - x0)))
    return median(tokens - slope * size for size, tokens in counts), slope
