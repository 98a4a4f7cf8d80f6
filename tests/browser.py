"""Looking at a page in Chromium, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

_PROBE = """() => ({
    overflow: document.documentElement.scrollWidth - window.innerWidth,
    broken: [...document.images].filter(image => !image.naturalWidth).length,
    lost: [...document.links].filter(a => a.hash && !document.querySelector(a.hash)).length,
    scripts: document.scripts.length,
})"""


def view(path):
    """Return the page's text, after checking that it is whole on a wide and a narrow screen."""
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            assert page.evaluate(_PROBE) == {"overflow": 0, "broken": 0, "lost": 0, "scripts": 0}
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
        return page.inner_text("body")
