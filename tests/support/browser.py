"""Chromium with no network, for pages on this disk."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_SYSTEM = ("chromium", "chromium-browser", "google-chrome")
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def chromium():
    """The system's, or else the one that `playwright install chromium` fetched."""
    path = next(filter(None, map(shutil.which, _SYSTEM)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(browser, path, width=1280, height=900, **options):
    """The page once its charts are drawn. An error, a warning or a request fails the block."""
    context = browser.new_context(
        offline=True, viewport={"width": width, "height": height}, **options
    )
    page, trouble, url = context.new_page(), [], path.resolve().as_uri()
    page.on("console", lambda said: trouble.append(said.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda sent: sent.url != url and trouble.append(sent.url))
    try:
        page.goto(url)
        page.wait_for_selector("body[aria-busy=false]", timeout=180_000)
        yield page
        assert not trouble, trouble
    finally:
        context.close()
