"""The study that `make test-report` collected, and the analyzer under test."""

import os
import subprocess
from pathlib import Path

STUDY = Path(os.environ["STUDY"]).resolve()
ANALYZER = Path(os.environ["ANALYZER"]).resolve()
ROOT = Path(__file__).resolve().parents[3]


def run(*command: str | Path, cwd: Path = ROOT) -> str:
    """Runs a command that must succeed, and gives its output."""
    done = subprocess.run(command, capture_output=True, cwd=cwd, check=False)
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        raise RuntimeError(output[-3000:] + done.stderr.decode(errors="replace"))
    return output


def analyzer(*words: str | Path, study: Path = STUDY) -> None:
    """The same, for a command that reads a data directory."""
    run(ANALYZER, *words, "--data-dir", study)


def covariates(name: str, column: str, values: list[str]) -> Path:
    """A table that deals `values` out to the listed sites, and has no row for an empty one."""
    rows = STUDY.with_name("sites.csv").read_text().splitlines()[1:]
    pairs = ((row.split(",")[0], values[at % len(values)]) for at, row in enumerate(rows))
    quoted = ((domain, value.replace('"', '""')) for domain, value in pairs if value)
    path = STUDY.with_name(name)
    path.write_text(f"domain,{column}\n" + "".join(f'{a},"{b}"\n' for a, b in quoted))
    return path
