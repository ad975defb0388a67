"""A full-size run at the default pace, and the memory that very long lists take."""

import csv
import json
import shutil
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from measure import Command, Cost, Setup, corpus_web, has_timed_out, records, report, run, warcs

AT_ONCE = 2000
GAP = 1.0
LATENCY = 0.1
ROWS = 10_000_000


def seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def least_duration(record: dict[str, Any]) -> float:
    """How long the visit must take, by its gaps and the latency alone."""
    hops = [hop for entry in record["requests"] for hop in entry.get("hops", [])]
    waits = [hop["elapsedMs"] / 1000 if hop["error"] else LATENCY for hop in hops]
    return float(sum(waits) + GAP * max(0, record["counts"]["wireRequests"] - 1))


def bench(setup: Setup) -> None:
    data, stalling = setup.scratch / "large", setup.sites // 200
    shutil.rmtree(data, ignore_errors=True)
    shape = ["--latency-ms", int(LATENCY * 1000), "--stalling", stalling, "--sharing", 300]
    with corpus_web(setup, setup.sites, *shape) as (sample, flags):
        cost = run(setup.fetch(sample, data, *flags, "--sites-per-address", 32))
    run(setup.analyzer("build", "--data-dir", data))

    visits, timed_out = [], 0
    for record in records(data):
        start, end = seconds(record["startedAt"]), seconds(record["finishedAt"])
        visits.append((start, end, least_duration(record)))
        timed_out += has_timed_out(record)
    # The queue is full from the first start until only sites behind the capped address are left.
    starts = sorted(start for start, _, _ in visits)
    begin, finish = starts[0], starts[-301]
    useful = sum(
        least * max(0.0, min(end, finish) - start) / (end - start)
        for start, end, least in visits
        if end > start
    )
    share = useful / (AT_ONCE * (finish - begin))
    rate = f"{(len(starts) - 300 - AT_ONCE) / (finish - begin):.1f} sites/s"
    report("run: share of the rate that the gap allows", share, ">= 0.9", rate)
    report("run: false time-outs", timed_out - stalling, "<= 0", f"{stalling} sites stall")
    report("run: resident MB", cost.megabytes, "<= 1000")
    report("run: CPU ms per site", 1000 * cost.cpu / setup.sites, "")
    lag = json.loads((data / "run-manifest.json").read_text())["sessions"][0]["eventLoopDelayMs"]
    report("run: timer lag in ms, 99th percentile", lag["p99"], "", f"at most {lag['max']}")
    size = sum(path.stat().st_size for path in warcs(data))
    report("archive kB per site", size / setup.sites / 1000, "")


def start_up(setup: Setup) -> None:
    """Sites that have opted out get their records without any look-up."""
    data, sample = setup.scratch / "million", setup.scratch / "million.csv"
    shutil.rmtree(data, ignore_errors=True)
    sample.write_text("".join(f"{n},site-{n}.many.test\n" for n in range(1, 1_000_001)))
    opt_out = setup.scratch / "million-opt-out.txt"
    opt_out.write_text("many.test\n")
    nowhere = ["--resolver", "127.0.0.1:9", "--opt-out", opt_out]
    first = run(setup.fetch(sample, data, *nowhere, "--limit", 999_990))
    for path in warcs(data):
        scramble(path)
    again = run(setup.fetch(sample, data, *nowhere))
    assert "999,990  done before" in again.output and "damaged" not in again.output, again.output
    report("run of 1,000,000 rows: resident MB", first.megabytes, "<= 300")
    report("its resume: resident MB", again.megabytes, "<= 300", f"{again.wall:.1f} s")
    shutil.rmtree(data)


def long_list(setup: Setup) -> None:
    """The commands that hold a whole list. Its names have 17 letters, a few more than Tranco's."""

    def name(n: int) -> str:
        return f"site-{n * 7919 % ROWS:07}.test"

    kinds: dict[str, tuple[str, Callable[[int], str]]] = {
        "ranked": ("", lambda n: f"{n},{name(n)}\n"),
        "bare": ("", lambda n: f"{name(n)}\n"),
        "wide": (
            "rank,domain,country,language,sector,score\n",
            lambda n: f"{n},{name(n)},C{n % 200},l{n % 50},sector {n % 30},{n % 997 / 100}\n",
        ),
    }
    data, ranking = setup.scratch / "rows", setup.scratch / "rows.csv"
    fetcher = setup.bin / "fetcher"
    draw = [fetcher, "sample", ranking, "--data-dir", data]
    for kind, (header, row) in kinds.items():
        shutil.rmtree(data, ignore_errors=True)
        with ranking.open("w") as file:
            file.write(header)
            file.writelines(map(row, range(1, ROWS + 1)))
        whole = [*draw, "--strata", f"all:1-{ROWS}:all"]
        commands: dict[str, Command] = {
            "--dry-run": setup.fetch(ranking, data, "--dry-run"),
            "sample": draw,
            "sample of all": whole,
            "sample of all, anew": [*whole, "--seed", "another"],
        }
        for what, command in commands.items():
            report_rows(f"{kind}, {what}", run(command))
        # With a site in the archive, each row must be found by its name.
        (data / "opt-out.txt").write_text(f"{first_site(data)}\n")
        run(setup.fetch(data / "sample.csv", data, "--resolver", "127.0.0.1:9", "--limit", 1))
        report_rows(f"{kind}, status", run([fetcher, "status", "--data-dir", data]))
        resume = setup.fetch(data / "sample.csv", data, "--dry-run")
        report_rows(f"{kind}, --dry-run to resume", run(resume))
    shutil.rmtree(data)
    ranking.unlink()


def first_site(data: Path) -> str:
    with (data / "sample.csv").open() as sample:
        return next(csv.DictReader(sample))["domain"]


def report_rows(what: str, cost: Cost) -> None:
    report(f"10M rows, {what}: resident MB", cost.megabytes, "<= 1000", f"{cost.cpu:.0f} CPU-s")


def scramble(path: Path) -> None:
    """Zeroes a closed file, so that any reading of it would show."""
    size = path.stat().st_size
    with path.open("wb") as file:
        file.truncate(size)
