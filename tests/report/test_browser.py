"""The reports in a browser."""

import html.parser
import os
import shutil
import subprocess

import pytest

import hicarn_jax
from hicarn_jax import analysis
from tests.maps import write_bands

ODD_NAME = "<img src=x>$\\a$"


class Document(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.sources, self.words = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words += data


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["evaluate", "check"])
def test_reports_in_a_browser(verb, simulated, enhancer, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")
    band = hicarn_jax.open_map(simulated.deep).band("chr2", 300)
    odd = write_bands(tmp_path / f"{ODD_NAME}.cool", {ODD_NAME: band, "b": band.crop(0, 100)})
    options = {"evaluate": {}, "check": {"model": enhancer, "holdout": 0.5}}
    getattr(analysis, verb)(
        *[odd] * (1 if verb == "check" else 2),
        out=tmp_path,
        **options.get(verb, {"model": enhancer, "splits": 1}),
    )
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]  # fmt: skip
    command = [browser, *flags, (tmp_path / "report.html").as_uri()]
    page = Document(subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)
    assert ODD_NAME in page.words
    assert len(page.sources) >= 2
    assert all(source.startswith("data:image/png") for source in page.sources)
