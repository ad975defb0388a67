"""Runs each peer beside us on the same input, on loopback, and prints the ratios."""

import argparse
import shutil
from pathlib import Path

import caution
import importing
import pace
import reading
import trending
import wire
from measure import Setup

PARTS = {
    "wire": wire.bench,
    "robots": reading.robots,
    "build": reading.build,
    "import": importing.bench,
    "trend": trending.bench,
    "pace": pace.bench,
    "dead": caution.dead,
    "link": caution.link,
    "scale": reading.scale,
    "counting": reading.counting,
    "start": pace.start_up,
    "rows": pace.long_list,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    for name in ("bin", "corpus", "scratch", "robotstxt"):
        parser.add_argument(f"--{name}", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--sites", type=int, default=20_000)
    parser.add_argument("--baseline", type=Path, help="the folder with another release's programs")
    parser.add_argument("--reuse", action="store_true", help="keep an earlier run's archives")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if not args.corpus.is_dir():
        parser.error(f"{args.corpus} is missing; the benchmark's sites are made from it")
    if not args.reuse:
        shutil.rmtree(args.scratch, ignore_errors=True)
    args.scratch.mkdir(parents=True, exist_ok=True)
    setup = Setup(args.bin, args.corpus, args.scratch, args.robotstxt, args.sites, args.baseline)
    for part in args.parts or PARTS:
        PARTS[part](setup)


if __name__ == "__main__":
    main()
