"""Looking at a page in Chromium, with no network."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import sync_playwright

_PROBE = """() => ({
    overflow: document.documentElement.scrollWidth - window.innerWidth,
    broken: [...document.images].filter(image => image.complete && !image.naturalWidth).length,
    lost: [...document.links].filter(a => a.hash && !document.querySelector(a.hash)).length,
})"""


@contextmanager
def chromium():
    """One tab. Each further one would cost more than most pages do."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program).new_page(offline=True, has_touch=True)


@contextmanager
def opened(page, path, width=1280):
    """A page that must raise no error, break no rule of its policy, and ask for nothing else."""
    requests, errors = [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda line: line.type == "error" and errors.append(line.text),
    }
    page.goto("about:blank")
    for event, listener in listeners.items():
        page.on(event, listener)
    page.emulate_media(media="null")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    yield page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not errors
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


def assert_whole(page):
    assert page.evaluate(_PROBE) == {"overflow": 0, "broken": 0, "lost": 0}


def view(path):
    """Return the page's text and its first case's, if it is whole on a wide and a narrow screen."""
    with chromium() as tab, opened(tab, path) as page:
        assert_whole(page)
        page.set_viewport_size({"width": 375, "height": 800})
        assert_whole(page)
        addresses = page.evaluate("[...document.links].map(link => link.href)")
        files = {Path(unquote(urlparse(address).path)) for address in addresses}
        assert not [file for file in files if not file.exists()]
        if page.locator("#case-list td button").count():
            page.locator("#case-list td button").first.click()
        return page.inner_text("body")
