#!/usr/bin/env python3
"""Prints the table in docs/quality.md. Needs cargo, npm, git and GNU time; works in target/bench."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import repositories
from instant_model import InstantModel

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/bench"
OURS = str(ROOT / "target/release/diff-review")
PEER_PACKAGE = "@alibaba-group/open-code-review@1.12.4"
Measure = Callable[[], float]


class Bench:
    def __init__(self, home: str) -> None:
        self.home = Path(home)
        self.model = InstantModel()
        (self.home / "bin").mkdir()
        (self.home / "bin/git").symlink_to(shutil.which("git") or "git")
        self.env = {
            "HOME": home,
            "PATH": f"{home}/bin",
            "GIT_CONFIG_NOSYSTEM": "1",
            "DIFF_REVIEW_MODEL": "chat/instant",
            "DIFF_REVIEW_BASE_URL": self.model.url,
            "OCR_NO_UPDATE": "1",
            "OCR_LLM_PROTOCOL": "openai",
            "OCR_LLM_URL": f"{self.model.url}/v1/chat/completions",
            "OCR_LLM_TOKEN": "none",
            "OCR_LLM_MODEL": "instant",
        }

    def repository(self, files: int, changed: int, lines: int = 200) -> Path:
        return repositories.build(WORK / f"repo-{files}-{changed}", self.env, files, changed, lines)

    def milliseconds(self, folder: Path, command: list[str]) -> float:
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - started) * 1000

    def mebibytes(self, folder: Path, command: list[str]) -> float:
        report = self.home / "peak"
        self.milliseconds(folder, ["/usr/bin/time", "-o", str(report), "-f", "%M", *command])
        return int(report.read_text()) / 1024

    def kilobytes_sent(self, folder: Path, command: list[str]) -> float:
        self.model.bytes_received = 0
        self.milliseconds(folder, command)
        return self.model.bytes_received / 1000

    def fresh_review(self) -> list[str]:
        return [OURS, "--state-dir", tempfile.mkdtemp(dir=self.home)]


def row(work: str, unit: str, ours: Measure, other: Measure, goal: float, runs: int, by_difference: bool = False) -> None:
    """Alternates the two, so that both see the same machine. The first pair only warms the caches."""
    pairs = [(ours(), other()) for _ in range(runs + 1)][1:]
    mine, theirs = median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)
    result = mine - theirs if by_difference else mine / theirs
    shown = f"+{result:.0f} {unit} | +{goal} {unit}" if by_difference else f"{result:.2f}x | {goal}x"
    print(f"| {work} | {mine:.1f} {unit} | {theirs:.1f} {unit} | {shown}{'' if result <= goal else ', missed'} |", flush=True)


def small_review(bench: Bench) -> None:
    if not (WORK / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(WORK), PEER_PACKAGE], check=True)
    peer = [str(next(WORK.glob("node_modules/@alibaba-group/ocr-*/bin/opencodereview"))), "review", "--from", "main", "--to", "HEAD"]
    folder = bench.repository(200, 4)
    for name, unit, measure, goal in [
        ("time", "ms", bench.milliseconds, 0.2),
        ("peak memory", "MiB", bench.mebibytes, 0.5),
        ("bytes sent", "kB", bench.kilobytes_sent, 0.7),
    ]:
        work = f"4-file review, {name}; beside Open Code Review"
        row(work, unit, lambda: measure(folder, bench.fresh_review()), lambda: measure(folder, peer), goal, 21)


def replayed_push(bench: Bench) -> None:
    source, folder = bench.repository(200, 4), bench.home / "pusher"
    bench.milliseconds(bench.home, ["git", "clone", "-q", "--bare", str(source), "remote.git"])
    bench.milliseconds(bench.home, ["git", "clone", "-q", "remote.git", str(folder)])
    for command in [["git", "remote", "set-head", "origin", "main"], [OURS, "install"], [OURS]]:
        bench.milliseconds(folder, command)

    def push(*flags: str) -> float:
        taken = bench.milliseconds(folder, ["git", "push", *flags, "origin", "topic:pushed"])
        bench.milliseconds(folder, ["git", "push", "--no-verify", "origin", ":pushed"])
        return taken

    row("Push of a reviewed branch; beside no hook", "ms", push, lambda: push("--no-verify"), 50, 21, by_difference=True)


def change_sets(bench: Bench) -> None:
    for changed in [100, 1000]:
        folder = bench.repository(5000, changed)
        ours, git = [OURS, "--dry-run"], ["git", "diff", "main...HEAD"]
        work = f"Change set of {changed:,} files; beside `git diff`"
        row(work, "ms", lambda: bench.milliseconds(folder, ours), lambda: bench.milliseconds(folder, git), 1.5, 21)


def searches(bench: Bench) -> None:
    folder = bench.repository(50_000, 4, lines=80)
    bench.model.searches = [r"order_user = cart_price\(", r"token_index = cache_value\(", r"def stream_event\(user_cart"]

    def search(turn: int) -> float:
        bench.model.pauses.clear()
        bench.milliseconds(folder, bench.fresh_review())
        return bench.model.pauses[turn] * 1000

    for name, turn, goal in [("First", 0, 0.8), ("Later", 2, 0.1)]:
        git = ["git", "grep", "-nE", bench.model.searches[turn], "HEAD"]
        row(f"{name} `Grep` of 50,000 files; beside `git grep`", "ms", lambda: search(turn), lambda: bench.milliseconds(folder, git), goal, 7)
    bench.model.searches = []


def scaling(bench: Bench) -> None:
    small, large = bench.repository(5000, 100), bench.repository(5000, 1000)
    for name, unit, measure in [("time", "ms", bench.milliseconds), ("peak memory", "MiB", bench.mebibytes)]:
        work = f"Review of 1,000 files, {name}; beside 100 files"
        row(work, unit, lambda: measure(large, bench.fresh_review()), lambda: measure(small, bench.fresh_review()), 12, 11)


def main() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
    WORK.mkdir(exist_ok=True)
    print(f"{os.cpu_count()} cores\n\n| Work | Ours | Other | Result | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(home)
        for part in [small_review, replayed_push, change_sets, searches, scaling]:
            part(bench)


if __name__ == "__main__":
    main()
