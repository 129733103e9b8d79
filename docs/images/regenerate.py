"""Make the pictures in this folder again. It needs Chromium, pngquant and the `test` extra."""

import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

import rulelearn

HERE = Path(__file__).parent
PENGUINS = HERE.parent.parent / "examples" / "penguins.csv"


def screenshot(html, path):
    """The page down to the end of its confusion matrix."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1080, "height": 900}, device_scale_factor=1.5)
        page.set_content(html)
        last = page.locator("#confusion").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1080, "height": last["y"] + last["height"] + 18}
        page.screenshot(path=path, full_page=True, clip=clip)
    subprocess.run(["pngquant", "--force", "--nofs", "--output", path, path], check=True)


if __name__ == "__main__":
    rulelearn.learn(PENGUINS, "species", "c45", max_depth=3).save(HERE / "tree.svg")
    screenshot(rulelearn.learn(PENGUINS, "species").report(PENGUINS), HERE / "report.png")
