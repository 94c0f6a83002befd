"""Drives the support desk example in Chromium: support_desk.py PROGRAM SCENARIO [SCREENSHOT]."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable

from playwright.sync_api import Locator, Page, expect, sync_playwright

# At this pace the slow tools stay in their first stage, so that no check depends on speed.
HELD = 3_600_000
PATIENCE_MS = 120_000
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class Desk:
    """The example's server, in a folder of its own, and one page of it."""

    def __init__(self, page: Page, folder: str) -> None:
        self.page = page
        self.folder = folder
        # While this socket is open, Linux gives its port to no other test, even during a restart.
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.reserved.getsockname()[1]}"
        self.server: subprocess.Popen[str] | None = None

    def kill(self) -> None:
        if self.server:
            self.server.kill()
            self.server.wait()

    def restart(self, pace: int) -> None:
        self.kill()
        self.server = subprocess.Popen(
            [sys.argv[1], self.url.rsplit(":", 1)[1]],
            cwd=self.folder,
            env={**os.environ, "DESK_PACE_MS": str(pace)},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.server.stdout
        assert any(self.url in line for line in self.server.stdout), "the desk did not start"

    def ask(self, prompt: str, pace: int) -> None:
        self.restart(pace)
        self.page.goto(self.url)
        self.page.get_by_label("Message").fill(prompt)
        self.click("Send")

    def click(self, name: str) -> None:
        self.page.get_by_role("button", name=name).click()

    def call(self, name: str) -> Locator:
        return self.page.locator(".call", has_text=name)

    def approve(self, cents: int) -> None:
        self.page.get_by_label("Amount in cents").fill(str(cents))
        self.click("Approve")

    def expect_both_running(self) -> None:
        expect(self.call("track_parcel")).to_contain_text("Asking the warehouse")
        expect(self.call("check_payment")).to_contain_text("Asking the bank")
        expect(self.page.locator("progress:visible")).to_have_count(2)

    def expect_refunded(self, cents: int) -> None:
        expect(self.page.locator(".text").last).to_have_text(f"Refunded {cents} cents.")
        database = sqlite3.connect(os.path.join(self.folder, "desk.db"))
        assert database.execute("SELECT cents FROM refunds").fetchall() == [(cents,)]


def streams(desk: Desk) -> None:
    desk.ask("My parcel never came.", HELD)
    desk.expect_both_running()
    assert desk.page.locator(".text").first.evaluate("text => text.childNodes.length") > 5
    left, right = (desk.call(name).bounding_box() for name in ["track_parcel", "check_payment"])
    assert left and right and left["y"] == right["y"]


def edits(desk: Desk) -> None:
    desk.ask("My parcel never came.", 0)
    desk.approve(9000)
    expect(desk.call("Amount in cents")).to_contain_text("Order 1 cost only 4200 cents.")
    desk.page.get_by_label("Amount in cents").fill("2100")
    if len(sys.argv) > 3:
        desk.page.screenshot(path=sys.argv[3])
    desk.click("Approve")
    desk.expect_refunded(2100)


def stops(desk: Desk) -> None:
    desk.ask("My parcel never came.", HELD)
    desk.expect_both_running()
    desk.click("Stop")
    expect(desk.page.get_by_role("button", name="Continue")).to_be_visible()
    desk.page.reload()
    expect(desk.page.get_by_text("Stopped before the answer came.")).to_have_count(2)


def survives(desk: Desk) -> None:
    desk.ask("My parcel never came.", HELD)
    desk.expect_both_running()
    desk.page.reload()
    desk.expect_both_running()
    desk.restart(0)
    desk.click("Continue")
    expect(desk.page.get_by_role("button", name="Approve")).to_be_enabled()
    desk.restart(0)
    desk.page.reload()
    desk.approve(4200)
    desk.expect_refunded(4200)
    expect(desk.page.locator(".prompt")).to_have_text(["My parcel never came."])


def escapes(desk: Desk) -> None:
    markup = "<img src=x onerror=alert(1)><b>Hi</b>"
    desk.ask(markup, 0)
    for _ in ["as it streamed", "as it was saved"]:
        expect(desk.call("track_parcel")).to_contain_text("signed for by <unknown>.")
        expect(desk.page.locator(".text").first).to_contain_text(markup)
        expect(desk.page.locator("#chat img, #chat b")).to_have_count(0)
        expect(desk.page.get_by_role("button", name="Approve")).to_be_enabled()
        desk.page.reload()


def main() -> None:
    scenarios: list[Callable[[Desk], None]] = [streams, edits, stops, survives, escapes]
    scenario = {each.__name__: each for each in scenarios}[sys.argv[2]]
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 820, "height": 620})
        page.set_default_timeout(PATIENCE_MS)
        errors: list[str] = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        desk = Desk(page, folder)
        try:
            scenario(desk)
        finally:
            desk.kill()
        assert not errors, errors


if __name__ == "__main__":
    main()
