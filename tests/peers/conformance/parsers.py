"""The parsers under comparison, behind one interface.

A parser answers a list of questions about one body with one letter each: `A` for allowed, `D` for
disallowed and `!` for a crash. The Rust ones are child processes. Each request to them is a line of
tab-separated words (the body's length, then a token and a path per question) and then the body.
"""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from protego import Protego


class Question(NamedTuple):
    token: str
    path: str


Parser = Callable[[bytes, Sequence[Question]], str]


def as_text(body: bytes) -> str:
    """Both peers take text, so decoding and the byte-order mark are their caller's job."""
    return body.decode("utf-8-sig", errors="replace")


def protego(body: bytes, questions: Sequence[Question]) -> str:
    parsed = Protego.parse(as_text(body))
    allowed = (parsed.can_fetch(f"https://site.example{path}", token) for token, path in questions)
    return "".join("A" if answer else "D" for answer in allowed)


class Child:
    """A parser in a child process, which ends when its input is closed."""

    def __init__(self, *command: str | Path, takes_text: bool = False) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.takes_text = takes_text

    def __call__(self, body: bytes, questions: Sequence[Question]) -> str:
        assert self.process.stdin and self.process.stdout
        if self.takes_text:
            body = as_text(body).encode()
        words = [str(len(body)), *(word for question in questions for word in question)]
        self.process.stdin.write("\t".join(words).encode() + b"\n" + body)
        self.process.stdin.flush()
        answers = self.process.stdout.readline().decode().strip()
        if len(answers) != len(questions):
            raise RuntimeError(f"{self.process.args!r} gave no full answer")
        return answers

    def close(self) -> None:
        self.process.communicate()
