"""Chromium without a window, for pages in local files."""

import os
import shutil

import pytest
from selenium import webdriver

_FLAGS = """headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage"""


def open_browser():
    """Start the browser on PATH. Without one the test is skipped, unless CI requires it."""
    programs = filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"]))
    browser, driver = next(programs, None), shutil.which("chromedriver")
    if not (browser and driver):
        give_up = pytest.fail if os.environ.get("PMBGNP_REQUIRE_BROWSER") else pytest.skip
        give_up("needs Chromium or Chrome, and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom the sandbox cannot start
    for flag in _FLAGS.split() + ["no-sandbox"] * is_root:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def set_screen(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
