"""The analyzer, beside other parsers and beside the least work that a reading can be."""

import base64
import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import Cost, Setup, corpus_web, fastest, report, run, warcs

PEERS = Path(__file__).with_name("peers.py")
WAVES = 4


def robots(setup: Setup) -> None:
    folder = setup.scratch / "robots"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    codebook = json.loads(subprocess.check_output([setup.bin / "analyzer", "codebook"]))
    tokens = [listed["token"] for listed in codebook["tokens"]] + ["WhoMayReadTheWeb-Research"]
    questions = "".join(f"\t{token}\t/" for token in tokens)
    files: list[Path] = []
    with (folder / "questions").open("wb") as asked:
        for part in sorted((setup.corpus / "robots").glob("*.gz")):
            for line in gzip.decompress(part.read_bytes()).splitlines():
                body = base64.b64decode(json.loads(line)["body"])
                files.append(folder / str(len(files)))
                files[-1].write_bytes(body)
                text = body.decode(errors="replace").encode()
                asked.write(f"{len(text)}{questions}\n".encode() + text)
    ours, protego, crate = fastest(
        ["env", "RAYON_NUM_THREADS=1", *setup.analyzer("robots", *files)],
        [sys.executable, PEERS, "protego"],
        [setup.robotstxt],
        stdin=folder / "questions",
    )
    rates = [f"{len(files) / cost.cpu:,.0f}" for cost in (ours, protego, crate)]
    detail = "{} files/s; Protego {}, robotstxt {}".format(*rates)
    speed = min(protego.cpu, crate.cpu) / ours.cpu
    report("robots: times the faster peer", speed, ">= 15", detail)


def collect(setup: Setup, name: str, sites: int, compression: str) -> Path:
    """An archive of the corpus web, unless an earlier part of this run has left one."""
    data = setup.scratch / name
    if not data.exists():
        with corpus_web(setup, sites) as (sample, flags):
            quick = ["--gap", "0ms", "--concurrency", 64, "--compress", compression]
            run(setup.fetch(sample, data, *flags, *quick))
    return data


def build(setup: Setup) -> None:
    small = setup.sites // 10
    zstd, gz = collect(setup, "small", small, "zstd"), collect(setup, "small-gz", small, "gzip")
    floor, one, two, two_gz, warcio = fastest(
        [setup.bin / "floor", "--bodies", *warcs(zstd)],
        setup.analyzer("build", "--data-dir", zstd, "--threads", 1),
        setup.analyzer("build", "--data-dir", zstd, "--threads", 2),
        setup.analyzer("build", "--data-dir", gz, "--threads", 2),
        [Path(sys.executable).with_name("warcio"), "check", *warcs(gz)],
    )
    per_site = f"{1000 * one.cpu / small:.2f} ms per site"
    report("build: CPU time, times the floor", one.cpu / floor.cpu, "<= 2.5", per_site)
    report("build: gzip, two threads, times warcio check", two_gz.wall / warcio.wall, "<= 1")
    report("build: speed of two threads over one", one.wall / two.wall, ">= 1.85")
    for baseline in setup.releases()[1:]:
        build_beside(setup, baseline)
    for name, data in (("zstd", zstd), ("gzip", gz)):
        ours, peer = fastest(
            [setup.bin / "floor", *warcs(data)], [sys.executable, PEERS, "fastwarc", *warcs(data)]
        )
        count, size, seconds = peer.output.split()
        assert ours.output.split() == [count, size], (ours.output, peer.output)
        report(f"WARC reader: {name}, times FastWARC", float(seconds) / ours.cpu, ">= 1")


def build_beside(setup: Setup, baseline: Setup) -> None:
    """Both read the baseline's archive, since it may not know our formats."""
    data = collect(baseline, "baseline", setup.sites // 10, "zstd")
    ours, theirs = fastest(
        setup.analyzer("build", "--data-dir", data, "--threads", 1, "--out", data / "ours"),
        baseline.analyzer("build", "--data-dir", data, "--threads", 1, "--out", data / "theirs"),
    )
    report("build: CPU time, times the baseline's", ours.cpu / theirs.cpu, "")


def scale(setup: Setup) -> None:
    small = collect(setup, "small", setup.sites // 10, "zstd")
    large = collect(setup, "large", setup.sites, "zstd")

    def cost(name: str, data: Path) -> Cost:
        words = [data / "records"] * 2 if name == "diff" else ["--data-dir", data]
        return run(setup.analyzer(name, *words))

    # Both sides start in the page cache and do the same work, so that slow spells hit them alike.
    subprocess.run(["cat", *warcs(small), *warcs(large)], stdout=subprocess.DEVNULL, check=True)
    for name in ("build", "diff", "report", "export"):
        costs = [cost(name, data) for data in [small] * 5 + [large] + [small] * 5]
        once = costs.pop(5)
        ratio = once.wall / sum(tenth.wall for tenth in costs)
        rate = f"{setup.sites / once.wall:,.0f} sites/s"
        report(f"{name}: time per site at ten times the sites", ratio, "<= 1.2", rate)
        report(f"{name}: resident MB", once.megabytes, "<= 500")
    size = sum(path.stat().st_size for path in (large / "records").iterdir())
    report("records kB per site", size / setup.sites / 1000, "")


def counting(setup: Setup) -> None:
    """What another `--by` costs beside a build, on the same sites."""
    data, waves = collect(setup, "large", setup.sites, "zstd"), setup.scratch / "copies"
    built = run(setup.analyzer("build", "--data-dir", data))
    shutil.rmtree(waves, ignore_errors=True)
    for wave in range(WAVES):
        shutil.copytree(data, waves / f"wave-{wave}", copy_function=os.link)
    one, several = fastest(
        setup.analyzer("report", "--data-dir", data, "--by", "cdn"),
        setup.analyzer("trend", waves, "--out", setup.scratch / "of-copies", "--by", "cdn"),
    )
    for name, cost, count in (("report", one, 1), ("trend", several, WAVES)):
        detail = f"{count * setup.sites / cost.wall:,.0f} sites/s"
        detail += f"; {count * built.wall / cost.wall:.0f} by the clock"
        speed = count * built.cpu / cost.cpu
        report(f"{name}: sites per CPU-second, times build", speed, ">= 30", detail)
    shutil.rmtree(waves)
