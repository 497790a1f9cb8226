"""The web app in Chromium: the catalog's first load, and a lineage graph of 500 nodes.

Build the app first. Chromium draws without a GPU here, which is its slowest way.

Run: python -m benchmarks.app
"""

import math
import shutil
import statistics
from itertools import pairwise

from playwright.sync_api import sync_playwright

from benchmarks.harness import print_table, scratch_hubs
from tests.support.browsing import Visitor
from tests.support.lineage import tangle
from tests.support.repos import Project

NODES, LOADS, STEPS = 500, 3, 120

LOADED = """[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
    .map(one => [one.name, one.encodedBodySize])"""
# A timer set in a frame fires once that frame is painted.
NOTE_FIRST_DRAW = """window.drawn = new Promise(done => new MutationObserver((_, observer) => {
    if (!document.querySelector(".lineage-card")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(window.drawnAt = performance.now())));
}).observe(document, { childList: true, subtree: true }));"""
LAST_ANSWER = """Math.max(...performance.getEntriesByType("resource")
    .filter(one => one.name.endsWith("/graphql") && one.responseEnd < drawnAt).map(one => one.responseEnd))"""
NOTE_FRAMES = """() => { const own = window.frameTimes = [];
    requestAnimationFrame(function note(time) { own.push(time); if (own === frameTimes) requestAnimationFrame(note); }); }"""


def first_load(visitor):
    page = visitor.open("/")
    page.wait_for_load_state("networkidle")
    loaded = page.evaluate(LOADED)
    kinds = {"Scripts": ".js", "Styles": ".css", "Font": ".woff2", "All, with the page and answers": ""}
    sizes = [(kind, sum(size for name, size in loaded if name.endswith(end))) for kind, end in kinds.items()]
    print_table(["The catalog's first load", "KB, compressed"], [(k, round(s / 1000)) for k, s in sizes])


def first_draw(visitor):
    visitor.page.add_init_script(NOTE_FIRST_DRAW)
    times = []
    for _ in range(LOADS):
        page = visitor.open("/lineage?of=dataset:big.t0&depth=100")
        drawn = page.evaluate("drawn")
        times.append((drawn, drawn - page.evaluate(LAST_ANSWER)))
    size = page.locator(".lineage-foot [role=status]").inner_text()
    medians = [round(statistics.median(column)) for column in zip(*times, strict=True)]
    print_table(
        ["Lineage", "From opening to first draw, ms", "Of that, after the hub's answer"], [(size, *medians)]
    )


def pan(page):
    page.mouse.move(640, 420)
    page.mouse.down()
    for step in range(STEPS):
        turn = 4 * math.pi * step / STEPS
        page.mouse.move(640 + 500 * math.sin(turn), 420 + 220 * math.sin(2 * turn))
    page.mouse.up()


def zoom(page):
    """From the whole graph to full detail, and back."""
    page.mouse.move(640, 420)
    for step in range(STEPS):
        page.mouse.wheel(0, -30 if step < STEPS / 2 else 30)


def cpu_seconds(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def frames(page, move):
    page.evaluate(NOTE_FRAMES)
    before = cpu_seconds(page.context.browser)
    move(page)
    cpu = 1000 * (cpu_seconds(page.context.browser) - before) / STEPS
    times = page.evaluate("frameTimes")
    gaps = sorted(later - earlier for earlier, later in pairwise(times))
    return [f"{gap:.0f}" for gap in (statistics.median(gaps), gaps[len(gaps) * 95 // 100], gaps[-1], cpu)]


def main():
    with scratch_hubs(1) as (folder, (hub,)), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        Project(hub, folder).save(tangle("big", NODES))
        first_load(Visitor(browser, hub, hub.admin))
        visitor = Visitor(browser, hub, hub.admin)
        first_draw(visitor)
        page = visitor.page
        page.get_by_role("button", name="Show all").click()
        rows = [("Pan, whole graph", *frames(page, pan)), ("Zoom in and out", *frames(page, zoom))]
        page.goto(f"{page.url}&node=dataset:big.t225")
        page.get_by_role("button", name="Close").click()
        rows.append(("Pan, full detail in the middle", *frames(page, pan)))
        print_table(
            ["Frame time, ms", "Median", "95th percentile", "Longest", "Chromium's CPU for a step"], rows
        )
        assert not visitor.faults, visitor.faults


if __name__ == "__main__":
    main()
