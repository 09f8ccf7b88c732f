import pytest
from hypothesis import given
from hypothesis import strategies as st

from answerswap.traces.answers import as_option, last_boxed, options_in, plain, same_answer
from answerswap.traces.steps import split_steps, without_numbers

MARKERS = [
    "({})",
    "{}.",
    "{})",
    "Step {}:",
    "**Step {}:**",
    "**Step {}**:",
    "**{}.**",
    "### Step {}.",
]
STEPS = ["Use (1) and (2).", "So $x = 2$ (3)", "Then\n$$\n(2) y\n$$", "Take\n2.5 kg", "It is 4."]


@given(st.sampled_from(MARKERS), st.lists(st.sampled_from(STEPS), min_size=1, max_size=12))
def test_every_numbering_gives_back_its_steps(marker, steps):
    numbered = [f"{marker.format(n)} {step}" for n, step in enumerate(steps, 1)]
    assert split_steps("\n".join(numbered)) == without_numbers(numbered) == steps


@pytest.mark.parametrize(
    ("solution", "steps"),
    [
        ("(1) E = mc^2\n(2)\n(2) Next", ["E = mc^2\n(2)", "Next"]),
        ("1. Use\n(1) F = ma\n(2) W = mg\n2. Add", ["Use\n(1) F = ma\n(2) W = mg", "Add"]),
        ("1. List\n   1. a\n   2. b\n2. End", ["List\n   1. a\n   2. b", "End"]),
        ("Plan.\nStep 1: a\n1. x\nStep 2 follows.", ["Plan.\na\n1. x\nStep 2 follows."]),
        ("(1) a\n(2) b\n(1) shows c\n(3) d", ["a", "b\n(1) shows c", "d"]),
        ("**Step 1: Set up**\na\n**Step 2: Solve**", ["**Set up**\na", "**Solve**"]),
    ],
)
def test_other_numbers_are_not_steps(solution, steps):
    assert split_steps(solution) == steps


@pytest.mark.parametrize(
    "solution",
    ["no numbers", "1. a\n3. b", "(1) a\n(2) b\n(2) c", "Step 0: a\nStep 1: b", "Hi\n(1) a\n1. b"],
)
def test_unclear_numbering_is_refused(solution):
    with pytest.raises(ValueError, match="numbered"):
        split_steps(solution)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("3/2", r"\frac{3}{2}", True),
        ("$0.5$", r"\boxed{\dfrac12}", True),
        ("1,000", "1000.0", True),
        ("2x + 2", "2(x+1)", True),
        ("2.0 m/s", "2 m/s", True),
        ("(B)", "B", True),
        ("Yes", "yes.", True),
        ("1000", "1001", False),
        ("3 s", "2.1 s", False),
        ("x + 1", "x + 2", False),
        ("A", "B", False),
        (r"1.6\times10^{-19}", r"3.2\times10^{-19}", False),
        ("1.6e-19", "3.2e-19", False),
        ("5 m", "5 km", None),
        ("5 m", "500 cm", None),
        ("5m", "5s", None),
        ("3.14", r"\pi", None),
        ("9.8", "9.81", None),
        ("M g", "m g", None),
        ("M/m", "m/M", None),
        ("50%", "0.5", None),
        ("it rises", "it goes up", None),
        ("", "", None),
    ],
)
def test_answers_are_compared_and_doubt_is_kept(first, second, same):
    assert same_answer(first, second) is same_answer(second, first) is same


def test_answers_are_written_in_one_style():
    assert {plain(a) for a in ("$x$", r"\(x\).", r"$\boxed{x}$", "**x**", " x ")} == {"x"}
    assert plain("$1$ or $2$") == "$1$ or $2$"
    assert last_boxed(r"\boxed{1} then \boxed{\frac{1}{2}}.") == r"\frac{1}{2}"
    options = options_in("Which?\n(A) up\n(B) down")
    assert {as_option(a, options) for a in ("B", "b", "(B)", "Choice_B", "down")} == {"B: down"}
    assert as_option("A/B", options) == as_option("(A) or (B)", options) == ""
