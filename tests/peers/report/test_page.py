"""Opens the report in headless Chromium, and leaves screenshots beside the study."""

import gzip
import json
import shutil
import unittest
from pathlib import Path
from typing import Literal

from chromium import chromium, open_alone
from playwright.sync_api import Browser, Page
from study import STUDY, analyzer

TITLE = '</small></th><img src=x onerror="alert(1)"><script>document.title=1</script> & Sons'
SCREENSHOTS = STUDY.with_name("screenshots")


def report_with_markup_in_titles() -> Path:
    """The page of a copy of the study in which some sites have TITLE, and say yes to training.

    The report shows the titles of those that also say no.
    """
    copy = STUDY.with_name("markup")
    shutil.copytree(STUDY, copy, dirs_exist_ok=True)
    for part in (copy / "records").glob("part-*"):
        packed = part.suffix == ".gz"
        content = gzip.decompress(part.read_bytes()) if packed else part.read_bytes()
        records = [json.loads(line) for line in content.split(b"\n") if line]
        for record in records[::5]:
            for entry in record.get("requests", []):
                if entry.get("homeSignals"):
                    entry["homeSignals"]["title"] = TITLE
                    entry["homeSignals"]["robots"]["allowAiTraining"] = True
        content = "".join(json.dumps(record) + "\n" for record in records).encode()
        part.write_bytes(gzip.compress(content) if packed else content)
    analyzer("report", "--by", "trade", "--top", "1000,10000", study=copy)
    return copy / "report/index.html"


class Report(unittest.TestCase):
    """The page as a reader gets it."""

    browser: Browser
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.url = report_with_markup_in_titles().as_uri()
        cls.browser = cls.enterClassContext(chromium())

    def open(self, width: int, scheme: Literal["light", "dark"] = "light") -> Page:
        return open_alone(self, self.browser, self.url, width, scheme)

    def test_markup_in_a_title_stays_text(self) -> None:
        page = self.open(1280)
        self.assertEqual(page.locator("#contradictions small").first.inner_text(), TITLE)
        self.assertEqual(page.locator("script, img").count(), 0)
        self.assertEqual(page.title(), "Who May Read the Web?")

    def test_the_page_fits_every_screen(self) -> None:
        for name, width in (("laptop", 1280), ("phone", 360)):
            page = self.open(width)
            page.screenshot(path=SCREENSHOTS / f"{name}.png", full_page=True)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), width)

    def test_a_bar_is_as_long_as_its_label_says(self) -> None:
        figure = self.open(1280).locator("#headline")
        full = float(figure.locator(".axis text").last.text_content().rstrip("%"))  # type: ignore[union-attr]
        row = figure.locator("svg[role=img]").first
        bar, axis = row.locator("rect").first.bounding_box(), row.bounding_box()
        label = row.locator("text").first.text_content()
        assert bar and axis and label
        number = row.locator("text").first.bounding_box()
        assert number
        self.assertLess(number["x"] + number["width"], axis["x"], "it stands on the axis")
        self.assertLess(axis["y"], 900, "the first screen has no picture")
        self.assertAlmostEqual(bar["width"] / axis["width"] * full, float(label[:-1]), delta=0.3)

    def test_dark_screens_and_paper(self) -> None:
        page = self.open(1280, "dark")
        background = "getComputedStyle(document.body).backgroundColor"
        self.assertEqual(page.evaluate(background), "rgb(20, 23, 27)")
        page.screenshot(path=SCREENSHOTS / "dark.png", full_page=True)
        page.emulate_media(media="print")
        self.assertEqual(page.evaluate(background), "rgb(255, 255, 255)")
        self.assertTrue(page.evaluate("document.querySelector('details #tokens').checkVisibility()"))
        page.pdf(path=SCREENSHOTS / "print.pdf", format="A4")
