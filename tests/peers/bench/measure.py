"""Times commands, and prints each result beside its target."""

import gzip
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Command = Sequence[object]

CONTACT = "https://lab.example/crawler"
ROUNDS = 5


@dataclass(frozen=True)
class Setup:
    bin: Path
    corpus: Path
    scratch: Path
    robotstxt: Path
    sites: int
    baseline: Path | None

    def releases(self) -> list["Setup"]:
        """Ours, and then the other release if there is one to compare with."""
        return [self, replace(self, bin=self.baseline)] if self.baseline else [self]

    def fetch(self, sample: Path, data: Path, *options: object) -> Command:
        words = ["run", sample, "--data-dir", data, "--contact", CONTACT]
        return [self.bin / "fetcher", *words, *options]

    def analyzer(self, *words: object) -> Command:
        return [self.bin / "analyzer", *words]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    output: str


def run(command: Command, stdin: Path | None = None, ok: Sequence[int] = (0,)) -> Cost:
    """Runs a command to its end. GNU time stands between, or Python's own memory would count."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as output:
        words = ["time", "-q", "-f", "%M", "-o", peak.name, *map(str, command)]
        with open(stdin or os.devnull, "rb") as source:
            started = time.monotonic()
            child = subprocess.Popen(words, stdin=source, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.monotonic() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - 2000))
        tail = output.read().decode(errors="replace")
        if child.returncode not in ok:
            raise RuntimeError(f"{words[6:9]} exited {child.returncode}:\n{tail}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6, tail)


def fastest(*commands: Command, stdin: Path | None = None) -> list[Cost]:
    """The fastest run of each. They take turns, so that a slow spell of the machine hits all."""
    rounds = [[run(command, stdin) for command in commands] for _ in range(ROUNDS)]
    return [min(costs, key=lambda cost: cost.wall) for costs in zip(*rounds)]


def report(what: str, value: float, target: str, detail: str = "") -> None:
    """`target` is a bound such as ">= 4", or empty."""
    verdict = ""
    if target:
        sign, bound = target.split()
        holds = value >= float(bound) if sign == ">=" else value <= float(bound)
        verdict = "met" if holds else "MISSED"
    print(f"{what:<52}{value:>9.2f}  {target:<9}{verdict:<8}{detail}", flush=True)


@contextmanager
def serving(command: Command, ready: Path) -> Iterator[None]:
    """Keeps a server running, from when it has written `ready` until the block ends."""
    ready.unlink(missing_ok=True)
    with subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while not ready.exists():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


@contextmanager
def corpus_web(setup: Setup, sites: int, *shape: object) -> Iterator[tuple[Path, list[str]]]:
    """The list and the fetcher's flags of a local web with real content."""
    folder = setup.scratch / "web"
    words = ["corpus", "--corpus", setup.corpus, "--sites", sites, "--no-crawl-delay", *shape]
    with serving([setup.bin / "local-web", *words, "--dir", folder], folder / "flags"):
        yield folder / "sites.csv", (folder / "flags").read_text().split()


def records(data: Path) -> Iterator[dict[str, Any]]:
    for part in sorted((data / "records").glob("part-*")):
        with gzip.open(part) if part.suffix == ".gz" else part.open("rb") as lines:
            yield from map(json.loads, lines)


def has_timed_out(record: dict[str, Any]) -> bool:
    hops = (hop for entry in record["requests"] for hop in entry.get("hops", []))
    return any(hop["error"] and hop["error"]["class"] == "timeout" for hop in hops)


def warcs(data: Path) -> list[Path]:
    return sorted((data / "archive").glob("*.warc.*"))
