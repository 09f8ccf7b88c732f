from pathlib import Path


def _verdict(word, case):
    with Path("calls").open("a") as calls:
        calls.write(".")
    return {"has_error": word in " ".join(case.steps)}


def plain(case):
    return _verdict("FALSE", case)


def reading(case):
    return _verdict(Path("word.txt").read_text(), case)
