"""Public step-labelled sets, read from their native files."""

from collections.abc import Callable, Iterable
from typing import Any

from answerswap.errors import InputError
from answerswap.settings.audit import TraceFile
from answerswap.tabular.text import read_records
from answerswap.traces.public import big_bench_mistake, mr_ben, prm800k, processbench
from answerswap.traces.steps import without_numbers
from answerswap.traces.trace import Intake, LeftOut, Trace


def read_public(file: TraceFile) -> Intake:
    """Read a public set in its own format, and count the records that cannot be used."""
    records: Iterable[tuple[Any, dict[str, Any]]] = read_records(file.path)
    convert: Callable[[Any, dict[str, Any]], Trace]
    match file.format:
        case "mr-ben":
            records, convert = mr_ben.records(file.path), mr_ben.convert
        case "processbench":
            convert = processbench.converter(file.answers)
        case "big-bench-mistake":
            convert = big_bench_mistake.converter(file.path.stem)
        case _:
            convert = prm800k.converter()
    intake, seen = Intake(), set()
    for place, record in records:
        try:
            trace = convert(place, record)
            trace.steps = without_numbers([step.rstrip() for step in trace.steps])
            problem = "duplicate trace id" if trace.trace_id in seen else trace.fault()
        except LeftOut as reason:
            intake.left_out[str(reason)] += 1
            continue
        except KeyError as error:
            problem = f"no field {error}; is this a {file.format} file?"
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            problem = f"not a {file.format} record ({error})"
        if problem:
            raise InputError(file.path, problem, f"row {place}")
        seen.add(trace.trace_id)
        trace.label_source = str(file.format)
        intake.traces.append(trace)
    return intake
