"""Recomputes the report from the export: counts with DuckDB, errors with samplics and SciPy."""

import json
import unittest
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
from samplics import PopParam, TaylorEstimator
from scipy.stats import beta, binomtest  # type: ignore[import-untyped]
from study import STUDY, analyzer

TABLES = ("strata", "sites", "requests", "domain_tokens", "signals")
REFUSED = "in ('edge-block', 'edge-challenge', 'forbidden-origin')"
SERVED = "in ('ok', 'absent', 'soft-404')"
# Spelled from the raw columns, so that the export's own `observed` is checked too.
LINKS_NO_LICENCE = """not_fetched_reason = 'no-license-pointer'
    and domain in (select domain from sites where robots_known)
    and domain not in (select domain from signals where key = 'license')"""
OBSERVED = f"""(reachability in ('absent', 'soft-404')
    or reachability = 'ok' and status = 200 and not undecodable or {LINKS_NO_LICENCE})"""
TRAINING = "select domain, bool_or(allows_training) as yes, bool_or(not allows_training) as no"

Json = dict[str, Any]


def crawler_figures(crawlers: Json) -> Iterator[tuple[Json, str]]:
    """The rates of the blocking section."""
    groups = [(crawlers["anyAi"], "purpose like 'ai-%'")]
    groups += [(group, f"purpose = '{group['name']}'") for group in crawlers["purposes"]]
    groups += [(group, f"token = '{group['name']}'") for group in crawlers["tokens"][:6]]
    google = next(group for group in crawlers["operators"] if group["name"] == "Google")
    groups.append((google, "operator = 'Google' and purpose like 'ai-%'"))
    for group, members in groups:
        readings = [(group, "")]
        for reading in [group["withoutIntermediary"], *group["sensitivity"]]:
            readings.append((reading, "_" + reading["reading"].replace("-", "_")))
        for rates, suffix in readings if group is crawlers["anyAi"] else readings[:2]:
            for rule, test in (
                ("named", f"explicit{suffix} <> 'not-named'"),
                ("explicit", f"explicit{suffix} = 'full-disallow'"),
                ("effective", f"effective{suffix} = 'full-disallow'"),
            ):
                query = f"select domain, bool_or({test}) from domain_tokens where {members}"
                yield rates[rule], query + " group by domain"


def figures(report: Json) -> Iterator[tuple[Json, str]]:
    """Rates of the report, each with a query for its denominator's sites and their answers."""
    yield from crawler_figures(report["crawlers"])
    steps = ("origin is not null", "answered", "robots_obtained")
    for step, test in zip(report["funnel"][2:], steps, strict=True):
        yield step["rate"], f"select domain, {test} from sites where status = 'collected'"
    pairs = """requests a join requests b using (domain) where a.probe = 'robots-txt'
        and b.probe = 'robots-txt-browser' and a.status is not null and b.status is not null"""
    for name, ours, theirs in (
        ("researchOnly", REFUSED, SERVED),
        ("browserOnly", SERVED, REFUSED),
        ("both", REFUSED, REFUSED),
    ):
        test = f"a.reachability {ours} and b.reachability {theirs}"
        yield report["pair"][name], f"select domain, {test} from {pairs}"
    for file in report["files"]["probes"]:
        for tier, test in (
            ("answered200", "status is not distinct from 200"),
            ("present", "present"),
            ("valid", "valid"),
        ):
            if file[tier]:
                rows = f"requests where probe = '{file['id']}' and {OBSERVED}"
                yield file[tier], f"select domain, {test} from {rows}"
    bases = {"robots-obtained": "robots_obtained", "home-obtained": "home_obtained"}
    for place in report["signals"]["places"]:
        if base := bases.get(place["stated"]["denominator"]):
            rows = f"signals where signal = '{place['signal']}' and source = '{place['source']}'"
            query = f"select domain, domain in (select domain from {rows}) from sites where {base}"
            yield place["stated"], query
    stances = f"({TRAINING} from signals where allows_training is not null group by domain)"
    yield report["signals"]["contradicting"], f"select domain, yes and no from {stances}"


def connect(extension: str) -> duckdb.DuckDBPyConnection:
    """The export's tables, read with DuckDB's defaults."""
    database = duckdb.connect()
    for table in TABLES:
        database.execute(f"create table {table} as from '{STUDY}/export/{table}.{extension}'")
    return database


class Figures(unittest.TestCase):
    """The report of a weighted study."""

    report: Json

    @classmethod
    def setUpClass(cls) -> None:
        analyzer("report")
        analyzer("export", "--format", "csv")
        analyzer("export", "--format", "parquet")
        cls.report = json.loads((STUDY / "report/report.json").read_text())

    def test_duckdb_gets_the_same_rates_from_both_formats(self) -> None:
        for extension in ("parquet", "csv"):
            database = connect(extension)
            nonzero = 0
            for figure, query in figures(self.report):
                ((count, of, rate),) = database.execute(f"""
                    select count(*) filter (yes), count(*), sum(weight * yes::int) / sum(weight)
                    from ({query}) answers (domain, yes) join sites using (domain)""").fetchall()
                self.assertEqual((count, of), (figure["count"], figure["of"]), query)
                self.assertAlmostEqual(rate, figure["rate"], places=8, msg=query)
                nonzero += count > 0
            self.assertGreater(nonzero, 100)

    def test_a_survey_package_gets_the_same_errors_and_intervals(self) -> None:
        database = connect("parquet")
        corrections = "select stratum, 1 - processed / eligible_population from strata"
        fpc = dict(database.execute(corrections).fetchall())
        for figure, query in figures(self.report):
            if not figure["of"]:
                continue
            rows = database.execute(f"""
                select stratum, weight, coalesce(yes::int, 0), (yes is not null)::int
                from sites left join ({query}) answers (domain, yes) using (domain)
                where status = 'collected'""").fetchall()
            stratum, weight, yes, known = (np.array(column) for column in zip(*rows, strict=True))
            rate = error = 0.0
            # samplics divides by the estimate.
            if yes.any():
                survey = TaylorEstimator(PopParam.ratio)
                survey.estimate(y=yes, x=known, samp_weight=weight, stratum=stratum, fpc=fpc)
                rate, error = float(survey.point_est), float(survey.stderror)
            self.assertAlmostEqual(rate, figure["rate"], places=8, msg=query)
            self.assertAlmostEqual(error, figure["standardError"], places=8, msg=query)

            spread = sum(
                weight[stratum == name][0] ** 2 * correction * max(1, known[stratum == name].sum())
                for name, correction in fpc.items()
            )
            size = (weight * known).sum() ** 2 / spread
            if 0 < figure["count"] < figure["of"]:
                size = min(size, rate * (1 - rate) / error**2) if error else size
            hits, misses = rate * size, (1 - rate) * size
            low = beta.ppf(0.025, hits, misses + 1) if figure["count"] else 0
            high = beta.ppf(0.975, hits + 1, misses) if figure["count"] < figure["of"] else 1
            self.assertAlmostEqual(low, figure["low"], places=7, msg=query)
            self.assertAlmostEqual(high, figure["high"], places=7, msg=query)

    def test_without_a_frame_the_intervals_are_exact_binomial_ones(self) -> None:
        plain = STUDY.with_name("plain")
        plain.mkdir(exist_ok=True)
        (plain / "sample.csv").write_bytes((STUDY / "sample.csv").read_bytes())
        analyzer("report", "--records", str(STUDY / "records"), study=plain)
        for figure, query in figures(json.loads((plain / "report/report.json").read_text())):
            if figure["of"]:
                exact = binomtest(figure["count"], figure["of"]).proportion_ci()
                self.assertAlmostEqual(exact.low, figure["low"], places=8, msg=query)
                self.assertAlmostEqual(exact.high, figure["high"], places=8, msg=query)

    def test_the_weights_add_up_to_the_population(self) -> None:
        rows = (
            connect("parquet")
            .execute("""
            select sum(sites.weight), any_value(population * (1 - (excluded + invalid_domain) / sampled))
            from sites join strata using (stratum) group by stratum""")
            .fetchall()
        )
        self.assertEqual(len(rows), 4)
        for weights, population in rows:
            self.assertAlmostEqual(weights, population)

    def test_the_dictionary_describes_every_column(self) -> None:
        database = connect("parquet")
        types = {"code": "VARCHAR", "text": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE"}
        types |= {"boolean": "BOOLEAN", "time": "TIMESTAMP WITH TIME ZONE"}
        for table in TABLES:
            described = database.execute(f"""
                select "column", type from '{STUDY}/export/dictionary.csv'
                where "table" = '{table}' and "column" is not null""").fetchall()
            found = [row[:2] for row in database.execute(f"describe {table}").fetchall()]
            self.assertEqual(found, [(name, types[kind]) for name, kind in described])
