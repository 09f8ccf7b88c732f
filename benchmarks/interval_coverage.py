"""How often the interval covers a planted shift, and which headline a whole audit gives."""

import simulation


def coverage(outcomes):
    return {"covers": 100 * outcomes["covers"].mean()}


if __name__ == "__main__":
    print(simulation.table(simulation.audited, coverage, (5, 40, 80, 300)))
