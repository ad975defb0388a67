"""Holds our two readings of real robots.txt files against two independent parsers.

Fails when a disagreement has no known cause, or when a record contradicts our own matcher.
"""

import argparse
import base64
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import causes
from parsers import Child, Parser, Question, protego

OWN_TOKEN = "WhoMayReadTheWeb-Research"
# The first is often named, and the second always falls back to `*`.
PATH_TOKENS = ["Googlebot", OWN_TOKEN]
RULES_PER_FILE = 6


class Response(NamedTuple):
    name: str
    body: bytes


@dataclass
class Disagreements:
    root: int = 0
    paths: int = 0
    files: set[str] = field(default_factory=set)


def responses(corpus: Path) -> Iterator[Response]:
    for part in sorted(corpus.glob("*.jsonl.gz")):
        for number, line in enumerate(gzip.decompress(part.read_bytes()).splitlines(), 1):
            row = json.loads(line)
            yield Response(f"{part.name}:{number} {row['name']}", base64.b64decode(row["body"]))


def path_questions(body: bytes) -> list[Question]:
    """Paths at the edge of some of the file's own rules: one that matches, and two near it."""
    patterns = re.findall(rb"(?i)allow[ \t]*:[ \t]*([/*][^#\r\n]{0,200})", body)
    paths = set()
    for pattern in patterns[:: max(1, len(patterns) // RULES_PER_FILE)][:RULES_PER_FILE]:
        text = b"/" + pattern.strip().removesuffix(b"$").replace(b"*", b"x").removeprefix(b"/")
        path = re.sub(rb"[^!-~]", lambda byte: b"%%%02X" % byte[0][0], text).decode()
        paths |= {path, path + "y", path[:-1]}
    return [Question(token, path) for token in PATH_TOKENS for path in sorted(paths - {"", "/"})]


def cpu_seconds() -> float:
    """Of this process, and of the children that have ended."""
    return sum(os.times()[:4])


def analyse(analyzer: Path, files: Sequence[Response]) -> tuple[list[Any], float]:
    """Each file's `robots` object, and the CPU time that the analyzer took."""
    with tempfile.TemporaryDirectory() as directory:
        names = [str(number) for number in range(len(files))]
        for name, response in zip(names, files, strict=True):
            Path(directory, name).write_bytes(response.body)
        with tempfile.TemporaryFile() as output:
            start = cpu_seconds()
            subprocess.run([analyzer, "robots", *names], cwd=directory, stdout=output, check=True)
            seconds = cpu_seconds() - start
            output.seek(0)
            return [json.loads(line)["robots"] for line in output], seconds


def recorded_roots(robots: Any, tokens: Sequence[str], google: bool) -> str:
    """The verdicts on `/` as a reader of the record would work them out."""
    named, star = robots["named"], robots["star"]
    if google:
        changes = robots["sensitivity"]["googleProfile"]
        named, star = named | changes["named"], changes["star"] or star
    summaries = (named.get(token) or star for token in tokens)
    return "".join("A" if summary.get("rootAllowed", True) else "D" for summary in summaries)


@dataclass
class Comparison:
    """One of our readings against the peer that claims the same rules."""

    title: str
    ours: Parser
    peer: Parser
    known: Sequence[causes.Cause]
    roots: int = 0
    paths: int = 0
    classes: dict[str, Disagreements] = field(default_factory=lambda: defaultdict(Disagreements))
    faults: list[str] = field(default_factory=list)

    def add(self, response: Response, roots: list[Question], recorded: str, theirs: str) -> None:
        paths = path_questions(response.body)
        self.roots += len(roots)
        self.paths += len(paths)
        ours = self.ours(response.body, roots + paths)
        if not ours.startswith(recorded):
            self.faults.append(f"{response.name}: the record contradicts our matcher")
        theirs += self.peer(response.body, paths)
        for question, our, their in zip(roots + paths, ours, theirs, strict=True):
            if our != their:
                self.explain(response, question, f"we say {our}, the peer says {their}")

    def explain(self, response: Response, question: Question, verdicts: str) -> None:
        found = causes.find(self.known, response.body, question, self.ours, self.peer)
        if not found:
            self.faults.append(f"{response.name}: {question.token} {question.path}: {verdicts}")
        tally = self.classes[" + ".join(cause.name for cause in found) or "UNEXPLAINED"]
        tally.root += question.path == "/"
        tally.paths += question.path != "/"
        tally.files.add(response.name)

    def report(self) -> None:
        roots = sum(tally.root for tally in self.classes.values())
        paths = sum(tally.paths for tally in self.classes.values())
        print(f"\n{self.title}")
        print(f"{roots:,} of {self.roots:,} verdicts on / differ, ", end="")
        print(f"and {paths:,} of {self.paths:,} on other paths.\n")
        print("| The peer | Files | On `/` | On other paths |\n| --- | ---: | ---: | ---: |")
        for name, tally in sorted(self.classes.items(), key=lambda item: -len(item[1].files)):
            print(f"| {name} | {len(tally.files)} | {tally.root} | {tally.paths} |")
        for fault in self.faults:
            print(ascii(fault), file=sys.stderr)


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--corpus", type=Path, required=True, help="a folder of *.jsonl.gz")
    options.add_argument("--bin", type=Path, required=True, help="Cargo's output folder")
    options.add_argument("--robotstxt", type=Path, required=True, help="the built google/ peer")
    args = options.parse_args()
    files = list(responses(args.corpus))
    if not files:
        options.error(f"{args.corpus} holds no responses; set SHARED to the corpus's parent folder")

    analyzer = args.bin.resolve() / "analyzer"
    codebook = json.loads(subprocess.check_output([analyzer, "codebook"]))
    tokens = [listed["token"] for listed in codebook["tokens"]] + [OWN_TOKEN]
    roots = [Question(token, "/") for token in tokens]
    analyses, our_seconds = analyse(analyzer, files)

    start = cpu_seconds()
    protego_roots = [protego(response.body, roots) for response in files]
    protego_seconds = cpu_seconds() - start
    timed = Child(args.robotstxt, takes_text=True)
    robotstxt_roots = [timed(response.body, roots) for response in files]
    start = cpu_seconds()
    timed.close()
    robotstxt_seconds = cpu_seconds() - start

    matcher = (args.bin / "measure", "verdicts")
    rfc, google = Child(*matcher, "rfc9309"), Child(*matcher, "google")
    robotstxt = Child(args.robotstxt, takes_text=True)
    repaired = Child(args.robotstxt, "--plain-wildcards", takes_text=True)
    first = Comparison("RFC 9309 reading against Protego", rfc, protego, causes.PROTEGO)
    second = Comparison(
        "Google reading against robotstxt", google, robotstxt, causes.robotstxt(repaired)
    )
    for at, (response, robots) in enumerate(zip(files, analyses, strict=True)):
        first.add(response, roots, recorded_roots(robots, tokens, False), protego_roots[at])
        second.add(response, roots, recorded_roots(robots, tokens, True), robotstxt_roots[at])
    for child in (rfc, google, robotstxt, repaired):
        child.close()

    print(f"{len(files):,} responses, {len(tokens)} tokens")
    first.report()
    second.report()
    ratio = min(protego_seconds, robotstxt_seconds) / our_seconds
    print(f"\nCPU time: our whole analysis {our_seconds:.2f} s; the verdicts on / alone ", end="")
    print(f"{protego_seconds:.1f} s with Protego and {robotstxt_seconds:.1f} s with robotstxt.")
    print(f"We are {ratio:.1f} times as fast as the faster peer.")
    return 1 if first.faults or second.faults else 0


if __name__ == "__main__":
    sys.exit(main())
