"""Drives the support desk example in Chromium: support_desk.py PROGRAM SCENARIO [SCREENSHOT]."""

import os
import re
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

    def another_tab(self) -> Page:
        tab = self.page.context.new_page()
        tab.goto(self.url)
        return tab

    def ask(self, prompt: str, pace: int, path: str = "") -> None:
        self.restart(pace)
        self.page.goto(self.url + path)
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

    def expect_card(self) -> None:
        expect(self.page.get_by_role("button", name="Approve")).to_be_enabled()

    def expect_refunded(self, cents: int) -> None:
        expect(self.page.locator(".text").last).to_have_text(f"Refunded {cents} cents.")
        assert self.refunds() == [cents]

    def refunds(self) -> list[int]:
        database = sqlite3.connect(os.path.join(self.folder, "desk.db"))
        return [cents for (cents,) in database.execute("SELECT cents FROM refunds")]

    def continue_after_crash(self) -> None:
        """The store refuses until the crashed run's lease has ended, and the page says so plainly."""
        button, notice = self.page.get_by_role("button", name="Continue"), self.page.locator("#notice")
        while True:
            with self.page.expect_response("**/resume") as answer:
                button.click()
            if answer.value.ok:
                return expect(notice).to_be_empty()
            expect(notice).to_have_text("Continue was not sent. The last step was still ending. Try again in a few seconds.")
            self.page.wait_for_timeout(500)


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
    desk.continue_after_crash()
    desk.expect_card()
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


def shows_arguments_as_they_are_written(desk: Desk) -> None:
    desk.ask("Refund it slowly.", HELD)
    expect(desk.call("refund").locator("code")).to_have_text(re.compile(r"cents: 4200, .*reason: The parcel $"))


def shows_output_a_retry_and_a_failure(desk: Desk) -> None:
    desk.ask("My line is flaky.", 0, "/user2")
    desk.expect_card()
    expect(desk.call("check_payment").locator("pre")).to_have_text("Step 1 of 2 has begun.\nStep 2 of 2 has begun.\n")
    expect(desk.call("track_parcel")).to_contain_text("Failed: The carrier has no record of this parcel.")
    expect(desk.page.get_by_text("the desk asked again")).to_be_visible()
    expect(desk.page.get_by_text("This answer will br")).to_have_count(0)


def keeps_a_typed_amount(desk: Desk) -> None:
    amount = desk.page.get_by_label("Amount in cents")
    desk.ask("My parcel never came.", 0)
    desk.expect_card()
    amount.fill("21000")
    desk.page.get_by_role("button", name="Approve").dblclick(delay=150)
    expect(desk.call("refund")).to_contain_text("Order 1 cost only 4200 cents.")
    desk.expect_card()
    expect(amount).to_have_value("21000")
    assert desk.refunds() == []
    amount.fill("495")
    desk.kill()
    expect(desk.page.locator("#connection")).to_be_visible()
    desk.restart(0)
    expect(desk.page.locator("#connection")).to_be_hidden()
    desk.click("Approve")
    desk.expect_refunded(495)


def approves_only_the_card_on_screen(desk: Desk) -> None:
    desk.ask("My parcel never came.", 0)
    desk.expect_card()
    stale = desk.another_tab()
    expect(stale.get_by_role("button", name="Approve")).to_be_enabled()
    stale.route("**/events?*", lambda route: route.abort())
    desk.approve(9000)
    expect(desk.call("refund")).to_contain_text("Order 1 cost only 4200 cents.")
    desk.expect_card()
    stale.get_by_role("button", name="Approve").click()
    expect(stale.locator("#notice")).to_have_text("Your approval was not sent. That request had already been answered.")
    assert desk.refunds() == []


def loses_nothing_while_away(desk: Desk) -> None:
    message, notice = desk.page.get_by_label("Message"), desk.page.locator("#notice")
    desk.ask("My parcel never came.", 0)
    desk.expect_card()
    desk.page.context.set_offline(True)
    desk.click("Approve")
    expect(notice).to_contain_text("Your approval was not sent.")
    expect(desk.page.locator("#connection")).to_be_visible()
    desk.kill()
    desk.page.context.set_offline(False)
    message.fill("Hello?")
    desk.click("Send")
    expect(notice).to_contain_text("Your message was not sent.")
    expect(message).to_have_value("Hello?")
    desk.restart(0)
    desk.click("Send")
    expect(desk.page.locator(".prompt").last).to_have_text("Hello?")
    expect(desk.call("refund").first).to_contain_text("A new message came first.")
    expect(notice).to_be_empty()


def serves_many_tabs(desk: Desk) -> None:
    desk.ask("My parcel never came.", HELD)
    tabs = [desk.another_tab() for _ in range(7)]
    tabs[-1].get_by_role("button", name="Stop").wait_for()
    desk.page.bring_to_front()
    desk.expect_both_running()
    desk.click("Stop")
    expect(tabs[-1].get_by_role("button", name="Continue")).to_be_visible()


def drops_a_notice_that_no_longer_holds(desk: Desk) -> None:
    desk.restart(HELD)
    late = desk.another_tab()
    expect(late.get_by_role("button", name="Send")).to_be_enabled()
    late.route("**/events?*", lambda route: route.abort())
    desk.page.goto(desk.url)
    desk.page.get_by_label("Message").fill("First.")
    desk.click("Send")
    desk.expect_both_running()
    late.get_by_label("Message").fill("Second.")
    late.get_by_role("button", name="Send").click()
    expect(late.locator("#notice")).to_contain_text("still working")
    late.unroute("**/events?*")
    desk.click("Stop")
    expect(late.locator("#notice")).to_be_empty()
    expect(late.get_by_label("Message")).to_have_value("Second.")


def explains_an_amount_of_zero(desk: Desk) -> None:
    desk.ask("My parcel never came.", 0)
    desk.approve(0)
    expect(desk.call("refund")).to_contain_text("Enter a whole number of cents, from 1 to 1,000,000.")


def gives_a_stopped_card_a_status(desk: Desk) -> None:
    desk.ask("My parcel never came.", 0, "/user1/")
    desk.expect_card()
    # The stop races with the approval, and the card must have a status whichever wins.
    desk.page.evaluate(
        """async () => {
            document.querySelector("[name=approve]").click();
            for (let count = 0; count < 20; count++) await fetch("/user1/stop", { method: "POST" });
        }"""
    )
    for _ in ["as it streamed", "as it was saved"]:
        expect(desk.call("refund").locator(".status")).to_have_text(re.compile("Not finished|Not run|Refunded 4200"))
        desk.page.reload()


def keeps_the_readers_place(desk: Desk) -> None:
    desk.page.set_viewport_size({"width": 360, "height": 300})
    desk.ask("My parcel never came.", HELD)
    desk.expect_both_running()
    assert desk.page.evaluate("scrollY") > 0
    desk.page.evaluate("scrollTo(0, 0)")
    desk.page.request.post(f"{desk.url}/user1/stop")
    expect(desk.page.get_by_text("Stopped before the answer came.")).to_have_count(2)
    assert desk.page.evaluate("scrollY") == 0


def works_by_keyboard_at_a_phones_width(desk: Desk) -> None:
    keyboard = desk.page.keyboard
    desk.page.set_viewport_size({"width": 320, "height": 640})
    desk.restart(0)
    desk.page.goto(desk.url)
    expect(desk.page.get_by_role("button", name="Send")).to_be_enabled()
    keyboard.press("Tab")
    keyboard.type("A" * 80 + "\n")
    desk.expect_card()
    assert desk.page.evaluate("document.documentElement.scrollWidth") <= 320
    for _ in ["Deny", "Approve", "the amount"]:
        keyboard.press("Shift+Tab")
    keyboard.type("700\n")
    desk.expect_refunded(700)
    expect(desk.page.get_by_label("Message")).to_be_focused()


def main() -> None:
    scenario: Callable[[Desk], None] = globals()[sys.argv[2]]
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = browser.new_context(viewport={"width": 820, "height": 620})
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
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
