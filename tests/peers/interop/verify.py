"""Verifies a directory's archives with warcio (gzip) and FastWARC (gzip and zstd).

The archives are those of the test `real_run`, which names what they must hold.
"""

import gzip
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import warcio  # type: ignore[import-untyped]
from fastwarc.warc import ArchiveIterator

TOOLS = Path(sys.executable).parent
KINDS = {"warcinfo", "request", "response", "revisit", "metadata"}
TRUNCATIONS = {"length", "time", "disconnect"}
CHUNKED_AND_GZIPPED = "https://shop.test/llms.txt"


@dataclass(frozen=True)
class Seen:
    """What a reader made of one record."""

    kind: str | None
    uri: str | None
    truncated: str | None
    payload: bytes


def read_with_warcio(path: Path) -> Iterator[Seen]:
    with path.open("rb") as stream:
        for record in warcio.ArchiveIterator(stream):
            field = record.rec_headers.get_header
            payload = record.raw_stream.read()
            yield Seen(record.rec_type, field("WARC-Target-URI"), field("WARC-Truncated"), payload)


def read_with_fastwarc(path: Path) -> Iterator[Seen]:
    for record in ArchiveIterator(str(path)):
        field = record.headers.get
        payload = record.reader.read()
        yield Seen(field("WARC-Type"), field("WARC-Target-URI"), field("WARC-Truncated"), payload)


@dataclass(frozen=True)
class Peer:
    """Another project's reader, and its command that verifies digests."""

    command: tuple[str, ...]
    read: Callable[[Path], Iterator[Seen]]

    def accepts(self, path: Path) -> bool:
        words = [str(TOOLS / self.command[0]), *self.command[1:], str(path)]
        return subprocess.run(words, capture_output=True, check=False).returncode == 0


WARCIO = Peer(("warcio", "check"), read_with_warcio)
FASTWARC = Peer(("fastwarc", "check", "--verify-payloads", "--quiet"), read_with_fastwarc)


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"interop: expected that {claim}")


def verify(peer: Peer, path: Path) -> None:
    name = f"`{' '.join(peer.command)}` on {path}"
    require(peer.accepts(path), f"{name} passes")
    records = list(peer.read(path))
    require({record.kind for record in records} == KINDS, f"{name} sees {KINDS}")
    truncations = {record.truncated for record in records if record.kind == "response"} - {None}
    require(truncations == TRUNCATIONS, f"{name} sees {TRUNCATIONS}")
    bodies = [r.payload for r in records if (r.kind, r.uri) == ("response", CHUNKED_AND_GZIPPED)]
    require([gzip.decompress(body) for body in bodies] == [b"# Shop\n"], f"{name} gets the body")
    print(f"{name}: {len(records)} records verified")


def members(compressed: bytes) -> Iterator[bytes]:
    while compressed:
        inflate = zlib.decompressobj(wbits=31)
        yield inflate.decompress(compressed)
        compressed = inflate.unused_data


def verify_that_peers_can_fail(path: Path) -> None:
    """A reader that skipped our digests would pass anything, so each must catch a wrong one."""
    for field in (b"WARC-Block-Digest: sha256:", b"WARC-Payload-Digest: sha256:"):
        records = list(members(path.read_bytes()))
        at = next(i for i, record in enumerate(records) if b"WARC-Type: response" in record)
        before, after = records[at].split(field, 1)
        records[at] = before + field + b"0" * 64 + after[64:]
        with tempfile.TemporaryDirectory() as scratch:
            altered = Path(scratch) / path.name
            altered.write_bytes(b"".join(gzip.compress(record) for record in records))
            for peer in (WARCIO, FASTWARC):
                require(not peer.accepts(altered), f"{peer.command[0]} notices a wrong {field!r}")


def main() -> None:
    directory = Path(sys.argv[1])
    [gzipped], [zstd] = directory.glob("*.warc.gz"), directory.glob("*.warc.zst")
    verify(WARCIO, gzipped)
    verify(FASTWARC, gzipped)
    verify(FASTWARC, zstd)
    verify_that_peers_can_fail(gzipped)


if __name__ == "__main__":
    main()
