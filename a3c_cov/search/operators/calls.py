"""Operators on a test's sequence of calls. They yield whole tests."""

from itertools import chain

from a3c_cov.model.types import Ref, Type, Value
from a3c_cov.model.values import MAX_CALLS, Call, Test, children, tested_function
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.operators.context import Context, Values
from a3c_cov.search.operators.general import same_shape
from a3c_cov.search.rng import choice, randbelow
from a3c_cov.search.slots import InputNode


def restart(context: Context, slot: InputNode) -> Values:
    """Fresh tests."""
    while True:
        yield context.generator.test(context.entry_point())


def related(graph: CallGraph, test: Test) -> list[int]:
    """Return the functions whose calls could change what the test's last call does."""
    functions = graph.module.functions
    found = list(graph.stateful) if functions[tested_function(test)].stateful else []
    for kind in dict.fromkeys(k for index, _ in test for k in functions[index].yields):
        found += graph.users.get(kind, ())
        found += graph.producers.get(kind, ())[:1]
    return found


def add_call(context: Context, slot: InputNode) -> Values:
    """One or two more calls, most often just before the last, or the last call's function again."""
    rng, test, generator = context.rng, context.state.test, context.generator
    functions = related(generator.graph, test)
    while functions and len(test) < MAX_CALLS:
        roll = rng.random()
        if roll < 0.2:
            yield generator.extended(test, context.entry_point())
            continue
        place = len(test) - 1 if roll < 0.8 else randbelow(rng, len(test))
        head = generator.extended(test[:place], generator.set_up_call(functions))
        if rng.random() < 0.25:
            function = choice(rng, (tested_function(head), generator.set_up_call(functions)))
            head = generator.extended(head, function)
        if rng.random() < 0.5:
            head = (*head[:-1], share_arguments(generator.graph, head[-1], test[-1]))
        yield (head + test[place:])[:MAX_CALLS]


def share_arguments(graph: CallGraph, call: Call, model: Call) -> Call:
    """Give `call` the model's arguments of the same name and type: the same key, say."""
    signatures = [graph.module.functions[c[0]].signature for c in (call, model)]
    assert signatures[0] is not None and signatures[1] is not None
    given = {f.name: (f.type, v) for f, v in zip(signatures[1].fields, model[1], strict=True)}
    arguments = tuple(
        given[f.name][1] if f.name in given and same_shape(given[f.name][0], f.type) else value
        for f, value in zip(signatures[0].fields, call[1], strict=True)
    )
    return call[0], arguments


def drop_call(context: Context, slot: InputNode) -> Values:
    """One call fewer, or two in the other order, unless that leaves a call without an object."""
    test, graph = context.state.test, context.generator.graph
    places = context.rng.sample(range(len(test) - 1), len(test) - 1)
    dropped = (test[:i] + test[i + 1 :] for i in places)
    swapped = ((*test[:i], test[i + 1], test[i], *test[i + 2 :]) for i in places if i)
    return (other for other in chain(dropped, swapped) if _is_complete(graph, other))


def _is_complete(graph: CallGraph, test: Test) -> bool:
    made: set[str] = set()

    def supplied(kind: Type, value: Value) -> bool:
        if isinstance(kind, Ref):
            return kind.kind in made
        parts = children(kind, value) if kind in graph.kinds else ()
        return all(supplied(part, value[index]) for index, part in parts)

    for index, arguments in test:
        function = graph.module.functions[index]
        if function.signature and not supplied(function.signature, arguments):
            return False
        made.update(function.yields)
    return True


def repeat_call(context: Context, slot: InputNode) -> Values:
    """A call, or a stretch of calls, made again: as often as the gap asks for, then at random."""
    rng, test = context.rng, context.state.test
    counts = [round(abs(s)) for s in context.blocker.shortfalls()[:1] if abs(s) < MAX_CALLS] * 2
    for turn in range(6 * len(test) + 2):
        place = max(0, len(test) - 1 - turn) if turn < 2 else randbelow(rng, len(test))
        stretch: Test = test[place : place + (1 if turn < 2 else choice(rng, (1, 1, 2)))]
        times = counts.pop() if counts else choice(rng, (1, 1, 2, 3, 5, 9, 17))
        times = min(times, (MAX_CALLS - len(test)) // len(stretch))
        yield test[:place] + stretch * times + test[place:]
