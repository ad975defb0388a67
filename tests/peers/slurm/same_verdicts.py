"""Checks that the shards met the planned faults, and that merged they read as one plain run."""

import gzip
import json
import sys
from pathlib import Path
from typing import Any


def verdicts(data: Path) -> dict[str, Any]:
    found = {}
    for part in sorted((data / "records").glob("part-*")):
        lines = gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes()
        for record in map(json.loads, lines.rstrip(b"\n").split(b"\n")):
            probes = [
                [entry.get(key) for key in ("id", "reachability", "validation", "robots")]
                for entry in record.get("requests", [])
            ]
            found[record["domain"]] = [record["status"], record.get("stop"), probes]
    return found


def main(plain_dir: Path, merged_dir: Path) -> None:
    outcomes: dict[str, list[str]] = {}
    for session in json.loads((merged_dir / "run-manifest.json").read_text())["sessions"]:
        outcomes.setdefault(session["options"]["shard"], []).append(session["outcome"])
    assert outcomes == {
        "0/4": ["completed"],
        "1/4": ["running", "completed"],
        "2/4": ["stopped-early", "completed"],
        "3/4": ["completed"],
    }, outcomes

    plain, merged = verdicts(plain_dir), verdicts(merged_dir)
    assert plain and list(plain) == list(merged), "the sites differ"
    differing = [domain for domain in plain if plain[domain] != merged[domain]]
    assert not differing, differing
    print(f"{len(plain)} sites in 4 shards have the verdicts of one run.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
