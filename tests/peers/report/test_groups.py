"""Holds the figures by group to R's `survey`, and runs the manual's recipes."""

import csv
import re
import sys
import unittest
from pathlib import Path

import duckdb
from study import ROOT, STUDY, analyzer, covariates, run

COLUMNS = ("trade", "country", "tld", "language", "cdn", "stratum")


def report_by_all(study: Path) -> Path:
    """Writes the report and both exports, and gives the covariates."""
    countries = covariates("countries.csv", "country", ["NA", "NO", "NO", "US", "US", "US", ""])
    by = [word for column in COLUMNS for word in ("--by", column)]
    analyzer("report", *by, "--covariates", countries, "--top", "1000,5000,100000", study=study)
    analyzer("export", "--format", "csv", study=study)
    analyzer("export", "--format", "parquet", study=study)
    return countries


def recipe(language: str) -> str:
    """The one block of this language in the manual's page."""
    page = (ROOT / "docs/paper.md").read_text()
    (block,) = re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return str(block)


class Groups(unittest.TestCase):
    """Rates by group, cumulative ranks, and their differences."""

    def test_survey_agrees_when_strata_are_ranks_and_when_they_are_a_column_too(self) -> None:
        for study in (STUDY, STUDY.with_name("crossed")):
            print(run("Rscript", "tests/peers/report/groups.R", study, report_by_all(study)))


class Recipes(unittest.TestCase):
    """Each is run beside a data directory called `data`, and must print the report's rates."""

    by_cdn: dict[str, dict[str, str]]

    @classmethod
    def setUpClass(cls) -> None:
        report_by_all(STUDY)
        wanted = ("cdn", "explicit", "GPTBot", "robots-obtained")
        with (STUDY / "report/figures.csv").open() as table:
            rows = [row for row in csv.DictReader(table) if row["rate"]]
        columns = ("by", "measure", "subject", "denominator")
        rows = [row for row in rows if tuple(row[it] for it in columns) == wanted]
        cls.by_cdn = {row["group"]: row for row in rows}

    def assert_prints(self, output: str, columns: tuple[str, ...]) -> None:
        lines = {words[0]: words for words in map(str.split, output.splitlines()) if words}
        self.assertGreater(len(self.by_cdn), 3)
        for group, row in self.by_cdn.items():
            for printed, column in zip(lines[group][-len(columns) :], columns, strict=True):
                self.assertAlmostEqual(float(printed), float(row[column]), places=5, msg=output)

    def test_pandas(self) -> None:
        output = run(sys.executable, "-c", recipe("python"), cwd=STUDY.parent)
        self.assert_prints(output, ("rate", "low", "high"))

    def test_duckdb(self) -> None:
        database = duckdb.connect(config={"file_search_path": str(STUDY.parent)})
        rows = database.execute(recipe("sql")).fetchall()
        self.assert_prints("".join(f"{group} {rate}\n" for group, rate in rows), ("rate",))

    def test_r(self) -> None:
        script = STUDY.with_name("recipe.R")
        script.write_text(recipe("r"))
        self.assert_prints(run("Rscript", script, cwd=STUDY.parent), ("rate", "standard_error"))
