import json
import urllib.error
import urllib.request

import pytest
from helpers import SMALL_SPEC
from lab import browser_page, run_first_cells, server
from playwright.sync_api import expect

import dse

pytestmark = pytest.mark.system
expect.set_options(timeout=60_000)


def test_the_explorer_in_jupyterlab(need, tmp_path):
    with server(tmp_path) as info, browser_page(need("chromium")) as page:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(f"{info['url']}api/contents")
        problem = dse.load(tmp_path / "dse-lab/configs/vit_gemm.yaml")
        run_first_cells(page, info, 4)
        explorer = page.locator(".dse-explorer")
        points = explorer.locator(".scatterlayer .trace").nth(1).locator(".point")
        expect(points).to_have_count(len(problem.screen()))

        def figure(name):
            return explorer.locator(f".dse-tile[title^='{name}:'] b")

        knee = problem.pick().params
        explorer.locator(".noUi-handle").first.press("ArrowRight")
        moved = problem.design(**knee | {"rows": knee["rows"] + 1}).evaluate()
        expect(figure("cycles")).to_have_text(f"{moved['cycles']:,}")

        slowest = problem.screen().iloc[-1]
        points.last.scroll_into_view_if_needed()
        points.last.hover(force=True)
        expect(explorer.locator(".hovertext")).to_contain_text(f"dsp: {slowest['dsp']}")
        points.last.click(force=True)
        expect(figure("dsp")).to_have_text(str(slowest["dsp"]))

        explorer.get_by_role("button", name="Export").click()
        expect(explorer).to_contain_text("Exported to results/my_gemm")
        exported = json.loads(
            (tmp_path / "dse-lab/notebooks/results/my_gemm/design.json").read_text()
        )
        assert exported["metrics"]["dsp"] == slowest["dsp"]
        expect(figure("cycles")).to_have_text(f"{exported['metrics']['cycles']:,}")

        explorer.get_by_role("tab", name="Wavefront").click()
        expect(explorer).to_contain_text("PEs hold operands")


def test_the_report_opens_offline(need, cli, tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL_SPEC)
    assert cli("run", "s.yaml").returncode == 0
    with browser_page(need("chromium")) as page:
        fetched = []
        page.context.set_offline(True)
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "results/s/report.html").as_uri())
        points = page.locator(".js-plotly-plot").last.locator(".scatterlayer .trace").last
        expect(points.locator(".point")).to_have_count(len(dse.open(tmp_path / "results/s").front))
        expect(page.locator("body")).to_contain_text("No export was verified")
        assert not [url for url in fetched if url.startswith("http")]
