"""Compiles the LaTeX, draws the SVG in Chromium, and validates a deposit."""

import csv
import json
import os
import re
import sys
import unittest
from pathlib import Path

from chromium import chromium
from study import ANALYZER, STUDY, analyzer, covariates, run

TREND = STUDY.with_name("trend")
WAVES = [STUDY.with_name("crossed"), STUDY]
AWKWARD = [r"\input{x} 5% & #_^~", '[a] *b* "<c>" --', "=1+1", "Ísland Россия 中国", "w" * 90, "ok"]

# The texts of a figure that leave it, or lie on another.
MISPLACED = """() => {
  const whole = document.documentElement.getBoundingClientRect();
  const texts = [...document.querySelectorAll('text')].filter(it => it.textContent)
    .map(it => [it.textContent, it.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < 8;
  const bad = ([, box]) => box.left < -1 || box.right > whole.right + 1 ||
    box.bottom > whole.bottom + 1 || texts.some(([, it]) => it !== box && meet(box, it));
  return texts.filter(bad).map(([text]) => text);
}"""


class Paper(unittest.TestCase):
    """`paper/` of a report and of a trend, with groups whose names are hard to set."""

    folders = (STUDY / "report/paper", TREND / "paper")

    @classmethod
    def setUpClass(cls) -> None:
        table = covariates("awkward.csv", "kind_1 ($)", AWKWARD)
        groups: list[str | Path] = ["--by", "kind_1 ($)", "--covariates", table, "--top", "1000"]
        analyzer("report", *groups)
        run(ANALYZER, "trend", *WAVES, "--out", TREND, *groups)

    def test_the_latex_compiles_and_fits_one_column_and_two(self) -> None:
        for folder, options in zip(self.folders * 2, ("", "", "twocolumn", "twocolumn")):
            names = sorted(path.name for path in folder.glob("*.tex"))
            self.assertGreater(len(names), 20)
            inputs = "".join(f"\\input{{{folder / name}}}\\clearpage\n" for name in names)
            source = STUDY.with_name(f"{folder.parent.name}{options}.tex")
            head = f"\\documentclass[{options}]{{article}}\\usepackage{{booktabs}}"
            source.write_text(f"{head}\n\\begin{{document}}\\sloppy\n{inputs}\\end{{document}}\n")
            log = run("pdflatex", "-halt-on-error", "-no-shell-escape", source, cwd=source.parent)
            self.assertEqual(re.findall(r"Overfull .hbox \(\d\d+.*|too large.*", log), [])

    def test_each_table_and_chart_of_the_page_has_its_files(self) -> None:
        for folder in self.folders:
            page = folder.with_name("index.html").read_text()
            tables = re.findall(r'<table id="([^"]+)"', page)
            self.assertEqual(len(tables), page.count("<table"))
            for table in tables:
                with (folder / f"{table}.csv").open() as file:
                    self.assertEqual(len({len(row) for row in csv.reader(file)}), 1)
                self.assertIn("\\toprule", (folder / f"{table}.tex").read_text())
            self.assertEqual(len(list(folder.glob("*.svg"))), page.count("<figure"))

    def test_a_figure_holds_its_texts_apart(self) -> None:
        with chromium() as browser:
            page = browser.new_page()
            for path in sorted(it for folder in self.folders for it in folder.glob("*.svg")):
                page.goto(path.as_uri())
                self.assertEqual(page.locator("parsererror").count(), 0, path)
                self.assertEqual(page.evaluate(MISPLACED), [], path)


class Deposit(unittest.TestCase):
    """With and without the metadata that a user gives."""

    def test_frictionless_and_cffconvert_accept_it(self) -> None:
        cited: list[str | Path] = ["--title", 'A "title": #1', "--license", "CC-BY-4.0"]
        cited += ["--author", "Family, Given", "--author", "A Lab"]
        cited += ["--covariates", covariates("weights.csv", "weight", AWKWARD)]
        for name, words in (("deposit", cited), ("bare-deposit", [])):
            out = STUDY.with_name(name)
            run(ANALYZER, "deposit", *WAVES, "--out", out, *words)
            run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=out)
            validate = ("-m", "frictionless", "validate", "--json", "datapackage.json")
            found = json.loads(run(sys.executable, *validate, cwd=out))
            self.assertTrue(found["valid"])
            self.assertEqual(sum(task["type"] == "table" for task in found["tasks"]), 4)
            cffconvert = Path(os.environ["CFFCONVERT"]).resolve()
            self.assertIn("are valid", run(cffconvert, "--validate", cwd=out))
            theirs = json.loads(run(cffconvert, "--format", "zenodo", cwd=out))
            ours = json.loads((out / ".zenodo.json").read_text())
            for member in ("title", "creators", "keywords"):
                self.assertEqual(ours[member], theirs[member])
