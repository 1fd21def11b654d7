#!/usr/bin/env python3
"""Prints what a working day's pushes wait and send, as rows for docs/quality.md.

The model's two turns of 15 s, the pauses and `ahead_delay` run on a scaled clock, but
git and diff-review do not get faster with it. So the day is first rehearsed against
a model that answers at once. Of each push, as much as the quickest rehearsed one took
counts as it is, and all the rest is scaled back up. That includes the overhead of a
review ahead and any noise, so use a quiet machine. The rows in milliseconds are real
time. Bytes are whole request bodies, those of stopped reviews included.

Exits with 1 if a goal is missed, and with 2 if something could not be measured.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from author import Author
from desk import Failure
from pushes import Table, build, in_turns, program

# For the rows in milliseconds, which do not wait for the model.
QUICK_SCALE = 1 / 200


@dataclass
class Commit:
    # Seconds until the next commit, or after the last one until the push.
    pause: float
    amend: bool = False


# One list for each push. A pause of 5 s falls within `ahead_delay`, one of 25 s within
# the review, and a longer one after it.
DAY = [
    [Commit(120)],
    [Commit(90), Commit(120)],
    [Commit(20)],
    [Commit(120)],
    [Commit(25), Commit(120, amend=True)],
    [Commit(0)],
    [Commit(5), Commit(60), Commit(120)],
    [Commit(120)],
    [Commit(60), Commit(20)],
    [Commit(120)],
]


@dataclass
class Day:
    # Real seconds, for each push.
    waits: list[float]
    kilobytes: float


@contextmanager
def at_work(binary: Path, scale: float, *, ahead: bool) -> Iterator[Author]:
    with tempfile.TemporaryDirectory() as home:
        author = Author(Path(home), binary, scale, ahead=ahead)
        try:
            yield author
        finally:
            author.wait_for_review()


def play(binary: Path, scale: float, *, ahead: bool) -> Day:
    waits = []
    with at_work(binary, scale, ahead=ahead) as author:
        for commits in DAY:
            for commit in commits:
                author.commit(amend=commit.amend)
                author.pause(commit.pause)
            waits.append(author.push() / 1000)
    return Day(waits, author.desk.model.bytes_received / 1000)


def seconds_waited(day: Day, rehearsal: Day, scale: float) -> float:
    total = 0.0
    for wait in day.waits:
        # The quickest, so that a busy moment in the rehearsal hides no waiting.
        overhead = min(wait, *rehearsal.waits)
        total += overhead + (wait - overhead) / scale
    return total


def whole_day(ours: Path, scale: float, table: Table) -> None:
    rehearsal = play(ours, 0, ahead=False)
    ahead = play(ours, scale, ahead=True)
    plain = play(ours, scale, ahead=False)

    ahead_wait = seconds_waited(ahead, rehearsal, scale)
    plain_wait = seconds_waited(plain, rehearsal, scale)
    work = f"A day of {len(DAY)} pushes with `--ahead`, time waited"
    table.ratio(f"{work}; beside no `--ahead`", "s", (ahead_wait, plain_wait), 0.3)
    sent = ahead.kilobytes
    work = "That day, bytes sent"
    table.ratio(f"{work}; beside no `--ahead`", "kB", (sent, plain.kilobytes), 1.5)


def commit_time(ours: Path, scale: float, table: Table) -> None:
    with at_work(ours, scale, ahead=True) as author:

        def commit(*, hooks: bool) -> float:
            taken = author.commit(hooks=hooks)
            # What the hook has started must not slow the commit without hooks.
            time.sleep(0.1)
            return taken

        pair = in_turns(lambda: commit(hooks=True), lambda: commit(hooks=False), 51)
        # Shows that the hook which was timed does start a review.
        author.commit()
        author.pause(120)
        author.wait_for_review()
        if author.desk.model.bytes_received == 0:
            raise Failure("no commit started a review")
    table.added_time("Commit with `--ahead`; beside no hook", pair, 10)


def later_push(ours: Path, table: Table) -> None:
    with at_work(ours, QUICK_SCALE, ahead=True) as author:

        def push(*flags: str) -> float:
            author.commit()
            author.pause(120)
            author.wait_for_review()
            sent = author.desk.model.bytes_received
            taken = author.push(*flags)
            if author.desk.model.bytes_received > sent:
                raise Failure("a push two minutes after its commit called the model")
            return taken

        pair = in_turns(push, lambda: push("--no-verify"), 15)
    table.added_time("Push two minutes after its commit; beside no hook", pair, 50)


def fraction(text: str) -> float:
    scale = float(text)
    if not 0 < scale <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0 and at most 1")
    return scale


def main() -> int:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    text = "instead of a release build of this tree"
    parser.add_argument("--ours", type=program, metavar="BINARY", help=text)
    text = "real seconds for one second of the day (default: %(default)s)"
    parser.add_argument("--scale", type=fraction, default=1 / 20, help=text)
    parser.add_argument("--only", choices=["day", "commit", "push"], help="one part")
    options = parser.parse_args()

    ours = options.ours or build()
    table = Table()
    if options.only in (None, "day"):
        whole_day(ours, options.scale, table)
    if options.only in (None, "commit"):
        commit_time(ours, options.scale, table)
    if options.only in (None, "push"):
        later_push(ours, table)
    return 1 if table.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
