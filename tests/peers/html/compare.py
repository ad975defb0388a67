"""Compares the title, language, meta and link elements of saved pages with html5lib's tree.

Each side decodes the bytes for itself. Exits 1 when a page differs.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import html5lib

HTML = "{http://www.w3.org/1999/xhtml}"
FIELDS = ("title", "lang", "meta", "link", "nosnippet")
Seen = dict[str, object]


def document(root: Element) -> Iterator[Element]:
    """The HTML elements in order, without what templates hold."""
    stack = [root]
    while stack:
        element = stack.pop()
        if str(element.tag).startswith(HTML):
            yield element
        if element.tag != HTML + "template":
            stack.extend(reversed(element))


def read(page: bytes) -> Seen:
    # html5lib's last resort is windows-1252, where a browser would recognise UTF-8.
    likely = "utf-8" if page.decode(errors="replace").encode() == page else None
    root: Element = html5lib.parse(page, likely_encoding=likely, useChardet=False)
    elements = list(document(root))

    def attributes(tag: str, *names: str) -> list[list[str | None]]:
        return [[e.get(name) for name in names] for e in elements if e.tag == HTML + tag]

    titles = [e.text or "" for e in elements if e.tag == HTML + "title"]
    lang = root.get("lang")
    return {
        "title": re.sub(r"[ \t\n\f\r]+", " ", titles[0]).strip(" ") if titles else None,
        "lang": lang and lang.strip(),
        "meta": attributes("meta", "name", "property", "content"),
        "link": attributes("link", "rel", "href", "type"),
        "nosnippet": sum("data-nosnippet" in e.attrib for e in elements),
    }


def difference(ours: object, theirs: object) -> str:
    if isinstance(ours, list) and isinstance(theirs, list):
        ours, theirs = [x for x in ours if x not in theirs], [x for x in theirs if x not in ours]
    return f"ours {ours!r:.300}, html5lib {theirs!r:.300}"


def main(program: str, folder: str) -> int:
    files = sorted(Path(folder).rglob("*.html"))
    if not files:
        sys.exit(f"no pages under {folder}; set SHARED to the folder that holds corpus/html")
    command = [program, "elements", *map(str, files)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    agreeing = dict.fromkeys(FIELDS, 0)
    found = dict.fromkeys(FIELDS, 0)
    for file, line in zip(files, output.splitlines(), strict=True):
        ours, theirs = json.loads(line), read(file.read_bytes())
        for field, value in theirs.items():
            if isinstance(value, list):
                found[field] += len(value)
            else:
                found[field] += value if isinstance(value, int) else value is not None
            if ours[field] == value:
                agreeing[field] += 1
            else:
                print(f"{file.relative_to(folder)} {field}: {difference(ours[field], value)}")
    for field in FIELDS:
        print(f"{field:10}{agreeing[field]} of {len(files)} pages agree; html5lib finds {found[field]}")
    return int(any(count < len(files) for count in agreeing.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
