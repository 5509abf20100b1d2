"""A browser, with pages that may throw no error and call no other host."""

import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import program

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Chromium, unless LINETRAIL_TEST_BROWSER is firefox."""
    with sync_playwright() as playwright:
        if os.environ.get("LINETRAIL_TEST_BROWSER") == "firefox":
            path = program("firefox-esr")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            yield playwright.chromium.launch(executable_path=program("chromium-headless-shell"))


@pytest.fixture
def open_page(browser, stack):
    errors, requested = [], []

    def open_one(**device):
        context = browser.new_context(locale="en-GB", timezone_id="Asia/Tokyo", **device)
        page = stack.enter_context(context).new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: requested.append(request.url))
        return page

    yield open_one
    assert errors == []
    assert all("127.0.0.1" in url or url.startswith("data:") for url in requested)


@pytest.fixture
def page(open_page):
    return open_page()
