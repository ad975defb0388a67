"""Recomputes an exported ledger's hashes and checkpoints with Trail of Bits' RFC 8785 package."""

import hashlib
import json
import sys
from pathlib import Path

import rfc8785


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def main(export: Path, published: Path) -> None:
    heads: dict[tuple[str, str], str] = {}
    checkpoints: set[str] = set()
    lines = export.read_bytes().splitlines()
    non_ascii = 0
    for number, line in enumerate(lines, 1):
        event = json.loads(line)
        payload = event["payload"]
        canonical = rfc8785.dumps(payload)
        chain = payload["domain"], payload["signal"]
        previous = heads.get(chain, "0" * 64)
        heads[chain] = sha256(previous.encode() + b"\n" + canonical)
        if (event["prevHash"], event["chainHash"]) != (previous, heads[chain]):
            sys.exit(f"{export}:{number}: the hashes differ")
        checkpoints.add(sha256("".join(f"{head}\n" for head in sorted(heads.values())).encode()))
        non_ascii += not canonical.isascii()
    wanted = published.read_text().split()
    if not wanted or not checkpoints.issuperset(wanted):
        sys.exit(f"{published}: the events do not lead to these checkpoints")
    if not non_ascii:
        sys.exit(f"{export}: no payload has non-ASCII text, so this shows too little")
    print(f"{len(lines)} events ({non_ascii} non-ASCII) and {len(wanted)} checkpoints agree.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
