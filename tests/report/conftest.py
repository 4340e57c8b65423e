import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def browser():
    names = [
        os.environ.get("STREAMNB_TEST_CHROMIUM", "chromium"),
        "chromium-browser",
        "google-chrome",
    ]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no Chromium on PATH, and STREAMNB_TEST_CHROMIUM names none")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a file offline. The page may ask for nothing else, and may log or show nothing."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 900})
    page = context.new_page()
    trouble = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda detail: trouble.append(detail))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert trouble == []
