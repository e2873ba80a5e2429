"""Headless Chromium, for the reports."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

FLAGS = (
    "--headless=new --window-size=1100,900 --disable-gpu --disable-dev-shm-usage "
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic "
    "--no-first-run"
)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, folder):
        self.driver.get((folder / "report.html").resolve().as_uri())
        assert self.errors() == []
        return self

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.each(selector, "item.textContent.trim()")

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(item => {expression})"
        return self.driver.execute_script(script, selector)

    @property
    def figures(self):
        """The names of those that the browser could decode."""
        return self.each("figure img", "item.naturalWidth > 0 && item.parentNode.dataset.name")


@contextlib.contextmanager
def chromium():
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    program = shutil.which("chromedriver")
    if not (browser and program):
        pytest.skip("needs chromium and chromedriver")
    if Path("/snap/bin/chromium").exists():
        pytest.skip("Chromium is a snap here, which cannot read the tests' folders")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program)) as driver:
        yield Page(driver)
