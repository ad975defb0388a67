"""Why a peer disagrees with us, each cause with the experiment that shows it.

An experiment rewrites the file so that one construct is gone, or replaces one part of the peer.
That was the cause if our verdict stays as it was and the peer's turns into it. No experiment looks
at either verdict.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from parsers import Parser, Question

Rewrite = Callable[[bytes, Question], bytes]


class Cause(NamedTuple):
    name: str
    rewrite: Rewrite = lambda body, _: body
    repaired_peer: Parser | None = None


def on_lines(pattern: bytes, replacement: bytes) -> Rewrite:
    """Replaces a match at the start of each line, after any indentation."""
    compiled = re.compile(rb"(?im)(?:^|(?<=\r))(?:\xef\xbb\xbf)?[ \t]*" + pattern)
    return lambda body, _: compiled.sub(replacement, body)


AGENT = rb"user-agent[ \t]*:[ \t]*"
RULE = rb"((?:dis)?allow[ \t]*:[ \t]*)"
TYPO = rb"(?:useragent|user agent|dissallow|dissalow|disalow|diasllow|disallaw)"
END = rb"(?=[ \t]*(?:[#\r\n]|\Z))"
# Turns a line into a comment.
DROP = b"#"
# Keeps a line's part in grouping, and nothing else.
OTHER_AGENT = b"User-agent: someone-else #"
INERT_RULE = b"Disallow: /never-asked-for #"


def rename_fragments_of_the_token(body: bytes, question: Question) -> bytes:
    words = [0, *(gap.end() for gap in re.finditer(r"[^\w-]", question.token))]
    token = question.token.encode()
    fragments = {token[start:end] for start in words for end in range(start + 1, len(token) + 1)}
    names = b"|".join(re.escape(fragment) for fragment in sorted(fragments - {token}))
    return on_lines(AGENT + b"(?:" + names + b")" + END, OTHER_AGENT)(body, question)


def hide_unicode_spaces(body: bytes, _: Question) -> bytes:
    spaces = rb"\xc2[\x85\xa0]|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe3\x80\x80"
    return re.sub(spaces, "\N{SECTION SIGN}".encode(), body)


def cut_at_the_size_limit(body: bytes, _: Question) -> bytes:
    return body[: body.rfind(b"\n", 0, 512_000) + 1] if len(body) > 512_000 else body


def escape_bytes_that_are_not_utf8(body: bytes, _: Question) -> bytes:
    text = body.decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text).encode()


UNICODE_SPACE = Cause("Takes Unicode spaces for white space", hide_unicode_spaces)
NOT_UTF8 = Cause("Cannot be given bytes that are not UTF-8", escape_bytes_that_are_not_utf8)

PROTEGO = [
    Cause(
        "Ends a run of agents at another record, such as Crawl-delay",
        on_lines(
            rb"(?!(?:user-agent|allow|disallow|" + TYPO + rb")\b)"
            rb"(?=[^#\r\n]*:|crawl.delay)(?=[^ \t#\r\n\xef])",
            DROP,
        ),
    ),
    Cause("Takes part of a token for the token", rename_fragments_of_the_token),
    Cause(
        "Deletes * from an agent's name",
        on_lines(AGENT + rb"(?=[^#\r\n]*\*)(?=[^#\r\n]*[a-z])", OTHER_AGENT),
    ),
    Cause("Accepts a misspelt field name", on_lines(TYPO, DROP)),
    Cause(
        "Accepts a line without a colon",
        on_lines(rb"(?:user-agent|allow|disallow)(?:[ \t]+[^: \t]|" + END + b")", DROP),
    ),
    Cause(
        "Lets Allow: /index.html open the directory",
        on_lines(rb"(allow[ \t]*:[^#\r\n]*/index\.html)" + END, rb"\1*"),
    ),
    Cause(
        "Matches a pattern that holds a space",
        on_lines(RULE + rb"[^ \t#\r\n]+[ \t]+[^ \t#\r\n]", INERT_RULE),
    ),
    Cause("Parses beyond 512,000 bytes", cut_at_the_size_limit),
    UNICODE_SPACE,
    NOT_UTF8,
]


def robotstxt(with_plain_wildcards: Parser) -> list[Cause]:
    return [
        Cause("Misses matches after a wildcard", repaired_peer=with_plain_wildcards),
        Cause(
            "Ends a run of agents at another record, such as Crawl-delay",
            on_lines(rb"(?!user-agent|allow|disallow|" + TYPO + rb")(?=[^ \t#\r\n\xef])", DROP),
        ),
        UNICODE_SPACE,
        NOT_UTF8,
    ]


def experiments(causes: Sequence[Cause]) -> Iterator[tuple[Cause, ...]]:
    """Each cause alone, then each pair, since one file can hold two."""
    for size in (1, 2):
        yield from combinations(causes, size)


def find(
    causes: Sequence[Cause], body: bytes, question: Question, ours: Parser, peer: Parser
) -> tuple[Cause, ...]:
    """The fewest causes whose removal brings the peer to our verdict; none if unexplained."""
    verdict = ours(body, [question])
    present = [
        cause for cause in causes if cause.repaired_peer or cause.rewrite(body, question) != body
    ]
    for experiment in experiments(present):
        rewritten, asked = body, peer
        for cause in experiment:
            rewritten = cause.rewrite(rewritten, question)
            asked = cause.repaired_peer or asked
        if asked(rewritten, [question]) == verdict == ours(rewritten, [question]):
            return experiment
    return ()
