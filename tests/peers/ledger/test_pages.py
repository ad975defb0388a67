"""Reads the feed of `make demo-ledger` with feedparser, and its pages in headless Chromium."""

import os
import unittest
import uuid
from pathlib import Path

import feedparser  # type: ignore[import-untyped]
from chromium import chromium

PAGES = Path(os.environ["DEMO"]).resolve() / "pages"
FEED = feedparser.parse((PAGES / "feed.xml").read_bytes())


class Pages(unittest.TestCase):
    def test_the_feed_has_each_change_in_meaning_newest_first(self) -> None:
        self.assertEqual((FEED.version, FEED.bozo), ("atom10", False))
        self.assertEqual(len({uuid.UUID(entry.id) for entry in FEED.entries}), 3)
        times = [entry.updated_parsed for entry in FEED.entries]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertEqual(FEED.feed.updated_parsed, times[0])
        text = "".join(entry.content[0].value for entry in FEED.entries)
        self.assertIn("0.01 EUR (crawl) → 0.05 EUR (crawl)", text)
        self.assertIn("GPTBot: allowed → disallowed", FEED.entries[-1].content[0].value)

    def test_every_link_leads_somewhere_and_no_page_is_wider_than_a_phone(self) -> None:
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 360, "height": 800})
            events: list[str] = []
            page.on("console", lambda message: events.append(message.text))
            page.on("request", lambda request: events.append(request.url))
            for entry in FEED.entries:
                page.goto(f"{PAGES.as_uri()}/{entry.link}")
                self.assertIn("→", page.locator(":target").inner_text())
            page.get_by_role("link", name="All domains").click()
            self.assertIn("5 stamps", page.locator("summary").inner_text())
            names = page.locator("table a").all_inner_texts()
            self.assertEqual(names, ["cafe.example", "news.example", "wiki.example"])
            for name in names:
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
                page.locator("table").get_by_role("link", name=name).click()
                self.assertEqual(page.locator("h1").inner_text(), name)
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
                page.get_by_role("link", name="All domains").click()
            self.assertEqual([it for it in events if not it.startswith(PAGES.as_uri())], [])
