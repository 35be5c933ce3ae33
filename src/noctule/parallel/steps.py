"""Work that pauses between its steps, so that a worker can take several items through each.

One file's samples push all else out of the processor's caches, and code that starts from cold
runs several times slower. So a worker opens a few files, then runs the front end on each, then
the network on each, and so on. No item's result depends on the others.
"""

from collections.abc import Generator

type Steps[Outcome] = Generator[None, None, Outcome]
"""A generator that yields between its steps, and returns its outcome."""


def finished[Outcome](steps: Steps[Outcome]) -> Outcome:
    """Run all the steps now."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value
