import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import OUTSIDE, needs_outside_data
from hypothesis import given
from hypothesis import strategies as st

from answerswap.labels.false_answers import is_false
from answerswap.traces.answers import final_answer
from answerswap.traces.comparison import could_pass_for, is_prose, same_answer
from answerswap.traces.notation import as_option, options_in, plain
from answerswap.traces.own_table import find_answers, judged_by_comparison
from answerswap.traces.step_lists import listed_steps
from answerswap.traces.steps import paragraphs, split_steps, without_numbers
from answerswap.traces.trace import Trace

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
        ("M/m", "m/M", False),
        ("50%", "0.5", None),
        ("it rises", "it goes up", None),
        ("", "", None),
        ("7", r"\infty", False),
        ("2^{64}", "2^{64}-1", False),
        ("3^{1500}+1", "3^{1500}", False),
        ("3:30", "1:10", None),
        ("3:30", "3:45", False),
        (r"\sqrt{\frac{g}{l}}", r"\frac{\sqrt g}{\sqrt l}", True),
        ("3+4+5=12", "12", True),
        ("z = 6", "6", True),
        ("50", r"50^\circ", True),
        ("|x|", "x", False),
        ("(1, 2)", "(2, 1)", False),
        ("[1, 2)", "[1, 2]", False),
        ("on", "no", None),
        ("2 million", "2", None),
        ("9^{9^{9^9}}", "1", None),
        ("47.5", "50", False),
        ("3 1/4", "13/4", True),
        ("-3 1/4", "-3.25", True),
        ("1302_4", "1302_{4}", True),
        (r"5 \pm \sqrt{7}", r"5-\sqrt{7}, 5+\sqrt{7}", True),
        (r"\pm 1, \pm 7", "1, -1, 7, -7", True),
        ("g(2)=11", "11", True),
        ("6/-2*3", "-9", True),
        ("-2^2", "-4", True),
        ("valid", "invalid", False),
        ("8 pens will cost $12.00", "12", None),
        ("She spent $31,500 on it", "31500", None),
        ("2 h, 10 min", "130", None),
    ],
)
def test_answers_are_compared_and_doubt_is_kept(first, second, same):
    assert same_answer(first, second) is same_answer(second, first) is same
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(same_answer.__wrapped__, first, second).result() is same


def test_answers_are_written_in_one_style():
    assert {plain(a) for a in ("$x$", r"\(x\).", r"$\boxed{x}$", "**x**", " x ")} == {"x"}
    assert plain("$1$ or $2$") == "$1$ or $2$"
    options = options_in("Which?\n(A) up\n(B) down")
    assert {as_option(a, options) for a in ("B", "b", "(B)", "Choice_B", "down")} == {"B: down"}
    assert as_option("A/B", options) == as_option("(A) or (B)", options) == ""


@pytest.mark.parametrize(
    ("answer", "reference", "supplied"),
    [
        ("8 pens will cost $12.00", "12", False),
        ("2 hours and 10 minutes", "130", False),
        ("500 cm", "5 m", False),
        ("3.14", r"\pi", False),
        ("1302", "1302_4", False),
        ("five", "5", False),
        (r"0.\overline{3}", "1/3", False),
        ("33%", "1/3", False),
        ("2 x 10^3", "2000", False),
        ("1,5", "1.5", False),
        ("3 and 1/4", "3.25", False),
        ("True", "Yes", False),
        ("A,C", "AC", False),
        ("2 days", "48", False),
        ("Na", "Li", True),
        ("1e400", "5", True),
        ("N/A", "Paris", False),
        ("[invalid]", "Paris", False),
        (r"\text{Your answer here}", "x", False),
        ("It takes a computer", "5", False),
        ("invalid", "valid", True),
        ("] )", ") ]", True),
        ("C: It cannot grow, and needs no answer", "A: It swells", True),
        ("London", "Paris", True),
        ("n + 2", "3m", True),
    ],
)
def test_what_may_be_supplied_as_false(answer, reference, supplied):
    assert is_false(answer, Trace("", "", reference_answer=reference)) is supplied


WORKING = "There are 6 crates of 7 jars.\n\nTwo crates hold 14 jars, and so 3 * 14 = 42.\n\n"
ENDINGS = [
    *(r"So it is $\boxed{42}$ jars.", r"Final answer: \$42", "**Answer:** 42 jars.\n", "#### 42"),
    *("<answer>42</answer>", "So there are 42 jars.", r"The answer is \(\frac{84}{2}\)."),
    *("Answer: The 6 crates hold 42 jars.", "\\[ \\text{The answer is } 42 \\]"),
]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("thought", ["", "<think>The answer is 40. No, \\boxed{41}.</think>\n"])
def test_a_solution_cut_anywhere_has_its_own_answer_or_none(thought, ending):
    solution = thought + WORKING + ending
    found = [final_answer(solution[:end], WORKING[:29], "42") for end in range(len(solution) + 1)]
    assert same_answer(found[-1], "42")
    assert [
        a for a in found if a and not (same_answer(a, "42") or is_prose(a) or a.isalpha())
    ] == []


@pytest.mark.parametrize(
    "ending",
    [
        *("The best answer is B", "Answer: B (up)", "The answer is B because it rises."),
        *(r"\boxed{\textbf{(B)}\ \text{up}}", "The answer is not A, at 9 m.\nAnswer: B"),
    ],
)
def test_an_option_is_read_however_it_is_named(ending):
    assert final_answer(ending, "Which?\nA: down\nB: up", "A") == "B: up"


@given(*[st.text(r"0129xe+-*/^!(){}[]|,.:=\ ", max_size=12)] * 2)
def test_any_two_texts_compare_the_same_way_round(first, second):
    assert same_answer(first, second) is same_answer(second, first)
    assert could_pass_for(first, second) == could_pass_for(second, first)


@given(st.fractions(), st.fractions())
def test_fractions_compare_exactly(a, b):
    assert same_answer(rf"\frac{{{a.numerator}}}{{{a.denominator}}}", f"({b})") is (a == b)


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ("Final Answer: The final answer is $8$. I hope it is correct.", "8"),
        ("The final answer is as follows.\n\\[ \\boxed{8} \\]", "8"),
        (r"The roots are \boxed{2} and \boxed{5}.", "2, 5"),
        ("\\boxed{3}\nFinal answer: 4", ""),
        (r"\boxed{40}, no wait, \boxed{42}.", ""),
        ("The answer is 8.\n\nQ: And then?\nThe answer is 9.", "8"),
        ("That makes 8.\n\nQ: And then?\nThe answer is 9.", ""),
        ("The answer is 8.\nThe answer is 9.", ""),
        ("#### Conclusion\nShe makes \\boxed{8}.", "8"),
        ("\\boxed{8}\n\nI checked, and the answer is correct.", "8"),
        ("The answer is found by multiplying 4 by 2.\n\n\\boxed{8}", "8"),
        ("Answer: 16 / 4 = 4\n4 * 2 = 8\n#### 8", "8"),
        ("Answer: 16 / 4 = 4\n4 * 2 = 8", ""),
        ("Answer:\n1. Add them.\n2. That makes 8.", ""),
        ("**Final Answer:**\n- 8", ""),
        ("A common incorrect answer is 9.", ""),
        ("Suppose the answer is 5. Then 2x = 10, which fails. Let us try 6", ""),
        (r"\[ x = \boxed{8} \text{ dollars} \]", "8"),
        (r"It is \boxed{8}\%.", "8%"),
        ("Answer: 0.5\n\nSo \\boxed{\\frac{1}{2}}.", r"\frac{1}{2}"),
        ("<think>It is \\boxed{7}.</think>\nAnswer: 8", "8"),
        ("<think>It is \\boxed{7}.", ""),
        ("<answer> 8 </answer>", "8"),
        ("Answer: 8</s>", "8"),
        ("It falls for 3 s. Answer: 3 s", "3 s"),
        ("Let us check the answer: 8 / 4 = 2", ""),
        (r"$\text{The answer is (D)}$", "(D)"),
        (r"\boxed{\text{Answer: D}}", "D"),
        (r"It goes in \boxed{}, so \boxed{8}", "8"),
        (r"The roots are \boxed{2} and", ""),
        (r"It is \boxed{2}, or rather \boxed{\frac{1", ""),
        (r"Answer: \frac{1}{", ""),
        ("Answer: Na+", "Na+"),
        (r"In May it is \boxed{24}. Adding these gives", ""),
        ("### Answer\n\n8", "8"),
        ("#### 8", "8"),
        ("It is not clear.", ""),
    ],
)
def test_the_final_answer_is_read(ending, answer):
    assert final_answer(f"We work.\n{ending}") == answer


@pytest.mark.parametrize(
    ("ending", "number"),
    [
        ("So she has 9 left.", "9"),
        ("So after 5 days she has $1,200.50.", "1200.50"),
        ("So she keeps $64 000.", "64000"),
        ("Answer: She paid **$31,500**.", "31500"),
        ("Answer: 5 tickets will cost $35.00.", "35.00"),
        ("Answer: First she has 3.\nThen she gets 5 more", ""),
        ("If the answer is 9, nothing works but 5.", ""),
        ("She starts with 9.", ""),
        ("I wonder if the answer is 7.\nNo. So it is 8.", ""),
        ("So it is −8 degrees.", "-8"),
        ("So it costs 800 cents.", ""),
        ("So the area is $4\\pi$.", ""),
        ("So it is 6 x 6.", ""),
        ("So she has 9", ""),
        ("So 5 + 4 = 9.", ""),
        ("So she has 7 red and 9 blue.", ""),
        ("So she has 8, which leaves 9.", ""),
        ("So nothing is left after 5 days.", ""),
        ("So it is 2 million.", ""),
    ],
)
def test_a_closing_number_is_taken_only_beyond_doubt(ending, number):
    assert final_answer(ending, "What is left after 5 days?", "8") == number


@given(st.lists(st.text("ab'\"\\ ,[]\n$", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_list_of_steps_reads_back_however_it_was_written(steps):
    for cell in (json.dumps(steps), str(steps), str(np.array(steps, object))):
        assert listed_steps(cell) == steps


def test_a_typed_list_keeps_its_latex_and_its_apostrophes():
    assert listed_steps(r'["$\theta = \beta$", "b"]') == [r"$\theta = \beta$", "b"]
    assert listed_steps("""["Newton's law", 'So']""") == ["Newton's law", "So"]
    assert listed_steps("[Note] it is [1]") is None
    assert paragraphs("a\n\n```\nb\n\nc\n```\n \nd") == ["a", "```\nb\n\nc\n```", "d"]


@needs_outside_data
def test_the_collected_cases():
    def cases(name):
        return map(json.loads, (OUTSIDE / "cases" / name).read_text().splitlines())

    for case in cases("answers.jsonl"):
        undecided = case["kind"] in ("ordered-list", "ratio-or-time")
        expected = None if undecided else case["expected"] == "equal"
        assert same_answer(case["a"], case["b"]) is expected, case
    for case in cases("prose-answers.jsonl"):
        word = {True: "equal", False: "different", None: "undecided"}
        assert word[same_answer(case["a"], case["b"])] in (case["expected"], case.get("also_right"))
        assert case["expected"] != "equal" or could_pass_for(case["a"], case["b"]), case
    for case in cases("whole-solutions.jsonl"):
        trace = Trace("", "", question=case["question"], reference_answer=case["reference_answer"])
        find_answers(trace, case["text"])
        cell = {True: "right", False: "wrong", None: "left out"}[judged_by_comparison(trace)]
        found = {"final_answer": trace.styled_answers()[0] or None, "cell": cell}
        assert found == case["expected"] or cell == case.get("also_right"), case
    for case in cases("solutions.jsonl"):
        steps, answer = split_steps(case["text"], last_list=True), final_answer(case["text"])
        assert {"steps": len(steps), "final_answer": answer} == case["expected"], case
