"""The dependencies' licences: `check` holds them to a list, and `notices` prints their texts."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Each lets a binary be passed on under our own terms, with no duty but its notice.
ALLOWED = {
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CC0-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Zlib",
}

# What a crate builds in under a licence that its metadata does not name.
EMBEDDED = {
    "psl": "It holds the Public Suffix List, which is under the Mozilla Public License 2.0\n"
    "(https://mozilla.org/MPL/2.0/). Its source is at https://publicsuffix.org/list/.",
}

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    licence: str
    folder: Path


def cargo(arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments.split(), "--locked"], text=True)


def dependencies() -> list[Crate]:
    """Those of the whole workspace, on every platform."""
    packages = json.loads(cargo("metadata --format-version 1"))["packages"]
    return sorted(
        Crate(it["name"], it["version"], it["license"] or "", Path(it["manifest_path"]).parent)
        for it in packages
        if it["source"]
    )


def is_allowed(expression: str) -> bool:
    """Whether an SPDX expression can be met with the allowed licences alone.

    >>> [is_allowed(it) for it in ["MIT/GPL-3.0", "GPL-3.0 OR MIT AND ISC", "(X OR MIT) AND ISC"]]
    [True, True, True]
    >>> [is_allowed(it) for it in ["", "MIT AND GPL-3.0", "(MIT OR ISC) AND X", "MIT WITH X"]]
    [False, False, False, False]
    """
    while group := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(group[0], "MIT" if is_allowed(group[1]) else "refused")
    return any(
        all(licence.strip() in ALLOWED for licence in choice.split(" AND "))
        for choice in re.split(" OR |/", expression)
    )


def check() -> None:
    crates = dependencies()
    refused = [
        f"error: {crate.name} {crate.version} is under {crate.licence or 'no stated licence'}"
        for crate in crates
        if not is_allowed(crate.licence)
    ]
    if refused:
        sys.exit("\n".join([*refused, "Replace it, or add its licence to make/licenses.py."]))
    print(f"All {len(crates)} dependencies are under an allowed licence.")


def notices() -> None:
    tree = cargo("tree -p wmrw-fetcher -p wmrw-analyzer --edges normal --prefix none")
    shipped = {tuple(line.split()[:2]) for line in tree.splitlines()}
    users: dict[str, list[str]] = {}
    print("fetcher and analyzer are built from these crates. Where there is a choice of licences,")
    print("a permissive one is taken.\n")
    for crate in dependencies():
        if (crate.name, f"v{crate.version}") not in shipped:
            continue
        print(f"{crate.name} {crate.version}: {crate.licence}")
        if crate.name in EMBEDDED:
            users.setdefault(EMBEDDED[crate.name], []).append(crate.name)
        # At any depth, for the C libraries that some crates bundle.
        for path in sorted(crate.folder.rglob("*")):
            if LICENCE_FILE.match(path.name) and path.is_file() and path.suffix != ".rs":
                text = path.read_text(encoding="utf-8", errors="replace").strip()
                users.setdefault(text, []).append(f"{crate.name}/{path.relative_to(crate.folder)}")
    for text, names in users.items():
        print("", "=" * 80, *names, "=" * 80, text, sep="\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["check"]:
            check()
        case ["notices"]:
            notices()
        case _:
            sys.exit("usage: licenses.py check|notices")
