"""The study that `make test-report` collected, and the analyzer under test."""

import os
import subprocess
from pathlib import Path

STUDY = Path(os.environ["STUDY"]).resolve()


def analyzer(*words: str, study: Path = STUDY) -> None:
    """Runs a command that must succeed."""
    command = [os.environ["ANALYZER"], *words, "--data-dir", str(study)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
