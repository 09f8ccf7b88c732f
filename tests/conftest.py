import shutil

import pytest
from hypothesis import settings
from loopback import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty study folder, which is the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def page():
    """A browser tab. The test fails if it logs anything or asks for anything but its own file."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_context().new_page()
        trouble = []
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", lambda error: trouble.append(str(error)))
        tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        own = ("data:", "blob:")
        tab.on(
            "request",
            lambda r: r.is_navigation_request() or r.url.startswith(own) or trouble.append(r.url),
        )
        yield tab
        assert trouble == []
