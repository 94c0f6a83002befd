"""Reads the HTML reference page in Chromium: reference_page.py SCENARIO [SCREENSHOT], with the page on stdin."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from support_desk import OFFLINE, PATIENCE_MS


def no_table_scrolls_sideways_on_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.locator("table").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate("[...document.querySelectorAll('table')].every(it => it.scrollWidth <= it.clientWidth)")
    label = page.locator("td").nth(2).evaluate("it => getComputedStyle(it, '::before').content")
    assert "Required" in label, label


def a_made_up_example_says_so(page: Page) -> None:
    expect(page.get_by_text("the function may refuse them").first).to_be_visible()


def the_filter_agrees_with_its_box_after_back(page: Page) -> None:
    page.get_by_label("Filter tools").fill("hotel")
    shown = page.locator("section:visible").count()
    assert 0 < shown < page.locator("section").count()
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_label("Filter tools")).to_have_value("hotel")
    expect(page.locator("section:visible")).to_have_count(shown)


def luminance(colour: str) -> float:
    """As WCAG defines it, for a colour such as `rgb(1, 2, 3)`."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return float(sum(weight * part for weight, part in zip([0.2126, 0.7152, 0.0722], linear)))


def the_placeholder_has_contrast_in_dark_mode(page: Page) -> None:
    page.emulate_media(color_scheme="dark")
    box = page.get_by_label("Filter tools")
    text = luminance(box.evaluate("it => getComputedStyle(it, '::placeholder').color"))
    ground = luminance(box.evaluate("it => getComputedStyle(it).backgroundColor"))
    assert (text + 0.05) / (ground + 0.05) >= 4.5, (text, ground)


def main() -> None:
    scenario: Callable[[Page], None] = globals()[sys.argv[1]]
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tools.html")
        path.write_bytes(sys.stdin.buffer.read())
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.goto(path.as_uri())
        scenario(page)
        if len(sys.argv) > 2:
            page.screenshot(path=sys.argv[2], full_page=True)


if __name__ == "__main__":
    main()
