"""What the care for our own failures costs: on a list that is mostly dead, and on a narrow link."""

import shutil

from measure import Setup, corpus_web, has_timed_out, records, report, run

SITES = 2000
LINK_MBIT = 20


def dead(setup: Setup) -> None:
    data = setup.scratch / "dead"
    for death in ("no-such-name", "server-failure", "refusing", "silent"):
        walls = []
        with corpus_web(setup, SITES, "--mostly-dead", death) as (sample, flags):
            for release in setup.releases():
                shutil.rmtree(data, ignore_errors=True)
                walls.append(run(release.fetch(sample, data, *flags)).wall)
        what = f"four fifths {death}"
        report(f"{what}: seconds", walls[0], "")
        if setup.baseline:
            report(f"{what}: times the baseline", walls[0] / walls[1], "<= 2", f"{walls[1]:.0f} s")


def link(setup: Setup) -> None:
    data = setup.scratch / "link"
    shutil.rmtree(data, ignore_errors=True)
    with corpus_web(setup, SITES, "--link-mbit", LINK_MBIT) as (sample, flags):
        cost = run(setup.fetch(sample, data, *flags))
    run(setup.analyzer("build", "--data-dir", data))
    used, timed_out = 0, 0
    for record in records(data):
        used += sum(entry.get("body", {}).get("wireBytes", 0) for entry in record["requests"])
        timed_out += has_timed_out(record)
    share = 8 * used / (LINK_MBIT * 1e6 * cost.wall)
    report("narrow link: share taken by recorded bodies", share, ">= 0.5", f"{cost.wall:.0f} s")
    report("narrow link: false time-outs", timed_out, "<= 0")
