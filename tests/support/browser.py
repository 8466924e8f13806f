"""Looks at report.html in Chromium."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

NAMES = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "{0} &amp; ü", "w" * 300]

# Most reports forbid scripts, so a page around it does the measuring.
PROBE = """<iframe src="report.html" style="border:0;width:%dpx;height:900px"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document;
  const all = selector => [...page.querySelectorAll(selector)];
  const boxes = selector => all(selector).map(e => e.getBoundingClientRect());
  const overflows = e => {
    if (e.closest(".sheet, .graph")) return false;  // They scroll by themselves.
    const [inner, card] = [e, e.closest(".card")].map(e => e.getBoundingClientRect());
    return inner.left < card.left || inner.right > card.right;
  };
  const collide = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const ticks = boxes("text:not(.tag)");
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    tags: [...new Set(all("*").map(e => e.localName))],
    requests: frames[0].performance.getEntriesByType("resource").length,
    scrolls: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    overflowing: all(".card :is(text, table, path)").filter(overflows).length,
    collisions: ticks.filter(a => ticks.some(b => a !== b && collide(a, b))).length,
    plots: boxes(".plot").map(box => Math.min(box.width, box.height)),
    lowest_tick: Math.min(...ticks.map(box => box.height)),
    more: %s,
  });
};
</script>"""


def in_browser(width, more="null"):
    """`more` is a script's expression, in which `page` is the report."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    Path("probe.html").write_text(PROBE % (width, more))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--allow-file-access-from-files",
        *offline,
    ]
    command = [
        "chromium",
        *options,
        "--user-data-dir=profile",
        "--dump-dom",
        Path("probe.html").absolute().as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))
