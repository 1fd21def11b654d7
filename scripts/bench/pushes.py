#!/usr/bin/env python3
"""Prints what pushes cost, as rows for docs/quality.md.

Exits with 1 if a goal is missed, and with 2 if something could not be measured.
"""

import argparse
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import replay
import repositories
from desk import Desk, Failure

ROOT = Path(__file__).resolve().parents[2]
REPLAYED_COMMITS = 100
JOURNAL_EVENTS = 100_000

Measure = Callable[[], float]


@dataclass
class Subjects:
    repository: Path
    ours: Path


class Table:
    def __init__(self) -> None:
        self.missed = False
        print(f"{os.cpu_count()} cores\n")
        print("| Work | Ours | Other | Result | Goal |\n|---|---|---|---|---|")

    def ratio(
        self, work: str, unit: str, pair: tuple[float, float], goal: float | None = None
    ) -> None:
        result = pair[0] / pair[1]
        verdict = ""
        if goal is not None:
            verdict = self.judge(f"{goal}x", result <= goal)
        self.row(work, unit, pair, f"{result:.2f}x", verdict)

    def added_time(
        self, work: str, pair: tuple[float, float], goal: float | None = None
    ) -> None:
        result = pair[0] - pair[1]
        verdict = ""
        if goal is not None:
            verdict = self.judge(f"+{goal} ms", result <= goal)
        self.row(work, "ms", pair, f"{result:+.0f} ms", verdict)

    def judge(self, goal: str, met: bool) -> str:
        if met:
            return goal
        self.missed = True
        return f"{goal}, missed"

    def row(
        self, work: str, unit: str, pair: tuple[float, float], result: str, goal: str
    ) -> None:
        figures = f"{pair[0]:.1f} {unit} | {pair[1]:.1f} {unit}"
        print(f"| {work} | {figures} | {result} | {goal} |", flush=True)


def in_turns(first: Measure, second: Measure, runs: int) -> tuple[float, float]:
    """The two medians. Taking turns lets both see the same machine."""
    firsts, seconds = [], []
    for _ in range(runs):
        firsts.append(first())
        seconds.append(second())
    return median(firsts), median(seconds)


def bytes_sent(desk: Desk, subjects: Subjects, table: Table) -> None:
    history = replay.read_history(desk, subjects.repository, REPLAYED_COMMITS)
    author, ours = replay.push_history(desk, history, subjects.ours)
    own = replay.review_each_commit(desk, author, subjects.ours)
    if 0 in (ours, own):
        raise Failure("a replay sent no diff to the model")

    pushes = len(replay.in_pushes(history.commits))
    work = f"{REPLAYED_COMMITS} commits up to {history.last_id[:8]} in {pushes} pushes"
    beside_own = f"{work}, bytes sent; beside their own diffs"
    table.ratio(beside_own, "kB", (ours / 1000, own / 1000), 2.5)


def clone_with_branches(desk: Desk, binary: Path, count: int) -> Path:
    """A clone with the hook, and unpushed branches `small/N` of one commit each."""
    source = repositories.build(desk.home / "generated", desk.env, 200, 4)
    clone = desk.clone(desk.publish(source))
    rng = random.Random(count)
    stream = b""
    for number in range(count):
        files = {f"small{number}.py": [repositories.line(rng) for _ in range(5)]}
        parent = "from refs/heads/main^0\n"
        stream += repositories.commit(f"small/{number}", files, parent)
    desk.git(clone, "fast-import", "--quiet", stdin=stream)
    desk.run(clone, binary, "install")
    return clone


def push_small_branches(desk: Desk, clone: Path, count: int) -> float:
    taken = desk.timed_push(clone, "origin", "refs/heads/small/*:refs/heads/small/*")
    received = "".join(desk.model.messages)
    desk.model.take_sent()
    for number in range(count):
        if f"small{number}.py" not in received:
            raise Failure(f"small/{number} was pushed without a review")
    return taken


def fill_journal(clone: Path) -> None:
    """Repeats the events that real reviews wrote."""
    journal = clone / ".git/diff-review/journal.jsonl"
    if not journal.exists():
        raise Failure("the reviews wrote no .git/diff-review/journal.jsonl")
    events = journal.read_bytes().splitlines(keepends=True)
    repeats = itertools.islice(itertools.cycle(events), JOURNAL_EVENTS - len(events))
    with journal.open("ab") as file:
        file.writelines(repeats)
        # Otherwise the first push to sync the journal would wait for all of this.
        file.flush()
        os.fsync(file.fileno())


def reviewed_push(desk: Desk, subjects: Subjects, table: Table) -> None:
    clone = clone_with_branches(desk, subjects.ours, 20)
    push_small_branches(desk, clone, 20)
    desk.git(clone, "switch", "--create", "topic")
    patch = desk.git(desk.home / "generated", "diff", "main", "topic")
    desk.git(clone, "apply", "--index", stdin=patch)
    desk.git(clone, "commit", "-m", "Edit four files")

    def push(*flags: str) -> float:
        taken = desk.timed_push(clone, *flags, "origin", "topic")
        desk.git(clone, "push", "--no-verify", "origin", ":topic")
        return taken

    def without_hook() -> float:
        return push("--no-verify")

    def with_hook() -> float:
        taken = push()
        if desk.model.take_sent() > 0:
            raise Failure("a push of reviewed work called the model")
        return taken

    push()
    if desk.model.take_sent() == 0:
        raise Failure("the first push of the branch was not reviewed")
    pair = in_turns(with_hook, without_hook, 21)
    table.added_time("Push of reviewed work; beside no hook", pair, 50)

    fill_journal(clone)
    first = with_hook()
    pair = in_turns(with_hook, without_hook, 21)
    work = f"The same, with {JOURNAL_EVENTS:,} events in the journal"
    table.added_time(work, pair, 50)
    table.added_time(f"{work} and no checkpoint yet", (first, pair[1]))


def many_branches(desk: Desk, subjects: Subjects, table: Table) -> None:
    def push(binary: Path, count: int) -> float:
        clone = clone_with_branches(desk, binary, count)
        return push_small_branches(desk, clone, count)

    def compare(binary: Path, runs: int) -> tuple[float, float]:
        return in_turns(lambda: push(binary, 500), lambda: push(binary, 50), runs)

    work = "Push of 500 new branches; beside 50"
    table.ratio(work, "ms", compare(subjects.ours, 3), 12)


PARTS = {"replay": bytes_sent, "reviewed": reviewed_push, "branches": many_branches}


def build() -> Path:
    target = ROOT / "target"
    command = ["cargo", "build", "--quiet", "--release", "--locked"]
    subprocess.run([*command, "--target-dir", target], cwd=ROOT, check=True)
    return target / "release/diff-review"


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def program(text: str) -> Path:
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(found).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=folder, help="a clone to replay; only read")
    text = "instead of a release build of this tree"
    parser.add_argument("--ours", type=program, metavar="BINARY", help=text)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    options = parser.parse_args()

    subjects = Subjects(
        repository=options.repository,
        ours=options.ours or build(),
    )
    table = Table()
    for name, part in PARTS.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as home:
                part(Desk(Path(home)), subjects, table)
    return 1 if table.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
