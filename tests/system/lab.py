"""Real JupyterLab, started by `dse lab`, in real Chromium."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 900}
OFFLINE = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def browser_page(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@contextmanager
def server(folder, theme="JupyterLab Light"):
    """Gives the running server's `url` and `token`. The user's copy is in `folder/dse-lab`."""
    home = folder / "jupyter"
    for name, values in (SETTINGS | {"apputils-extension/themes": {"theme": theme}}).items():
        path = home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"), str(home))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.extension_manager=readonly"]  # the default one asks PyPI
    command = [sys.executable, "-m", "dse", "lab", *options]
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=os.environ | places, stderr=log) as process,
    ):
        try:
            while not any(home.glob("jpserver-*-open.html")):
                assert process.poll() is None, (folder / "server.log").read_text()
                time.sleep(0.2)
            yield json.loads(next(home.glob("jpserver-*.json")).read_text())
        finally:
            process.terminate()


def run_first_cells(page, info, count, notebook=""):
    page.goto(f"{info['url']}{notebook and 'lab/tree/notebooks/'}{notebook}?token={info['token']}")
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-Notebook .jp-Cell").first.click()
    for _ in range(count):
        page.keyboard.press("Shift+Enter")
