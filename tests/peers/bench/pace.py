"""A full-size run at the default pace, and the start of a very long list."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from measure import Setup, corpus_web, has_timed_out, records, report, run, warcs

AT_ONCE = 2000
GAP = 1.0
LATENCY = 0.1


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


def scramble(path: Path) -> None:
    """Zeroes a closed file, so that any reading of it would show."""
    size = path.stat().st_size
    with path.open("wb") as file:
        file.truncate(size)
