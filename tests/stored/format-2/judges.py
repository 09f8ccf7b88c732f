from pathlib import Path


def _verdict(word, case):
    with Path("calls").open("a") as calls:
        calls.write(".")
    return word in case.solution


def reading(case):
    return _verdict(Path("word.txt").read_text(), case)


def in_memory(case):
    return _verdict("FALSE", case)
