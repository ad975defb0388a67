"""Holds the job to Kubernetes' own schemas, and its failure policy to the fetcher's exit codes."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

VALIDATE = Path(sys.executable).parent / "kubernetes-validate"
# From the first release in which `backoffLimitPerIndex` is on by default.
VERSIONS = [f"1.{minor}" for minor in range(29, 38)]
ACTIONS = {1: "Count", 2: "FailJob", 75: "Ignore", 137: "Count"}


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"kubernetes: expected that {claim}")


def validate(path: Path, version: str) -> tuple[bool, str]:
    words = [str(VALIDATE), "--strict", "--kubernetes-version", version, str(path)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    return done.returncode == 0, done.stdout + done.stderr


def action(rules: list[dict[str, Any]], exit_code: int) -> str:
    """The first rule that matches decides."""
    for rule in rules:
        codes = rule.get("onExitCodes")
        if codes and (exit_code in codes["values"]) == (codes["operator"] == "In"):
            return str(rule["action"])
    return "Count"


def main() -> None:
    path = Path(sys.argv[1])
    for version in VERSIONS:
        is_valid, said = validate(path, version)
        require(is_valid, f"{path} is valid in {version}:\n{said}")

    job = yaml.safe_load(path.read_text())
    rules = job["spec"]["podFailurePolicy"]["rules"]
    for exit_code, expected in ACTIONS.items():
        require(action(rules, exit_code) == expected, f"exit {exit_code} leads to {expected}")
    [container] = job["spec"]["template"]["spec"]["containers"]
    require("--fail-if-stopped" in container["command"], "the fetcher is told to exit with 75")

    del rules[0]["onPodConditions"][0]["status"]
    with tempfile.TemporaryDirectory() as scratch:
        broken = Path(scratch) / path.name
        broken.write_text(yaml.safe_dump(job))
        require(not validate(broken, VERSIONS[0])[0], "a condition without a status is refused")
    print(f"{path}: valid in Kubernetes {VERSIONS[0]} to {VERSIONS[-1]}")


if __name__ == "__main__":
    main()
