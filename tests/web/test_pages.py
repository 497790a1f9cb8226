import os
import re
import subprocess
import sys
import zipfile
from urllib.parse import urljoin

import httpx

from hub.web import pages
from tests.support.hubs import CHECKOUT


def test_pages_name_only_the_hubs_own_files_wherever_a_proxy_puts_them(demo):
    with httpx.Client(base_url=demo.url, trust_env=False) as http:
        for path in ("/", "/graphiql", "/datasets/shop.orders/", "/entities/a%2Fb"):
            page = http.get(path)
            policy = page.headers["Content-Security-Policy"]
            assert "default-src 'none'; script-src 'self';" in policy and "http" not in policy
            base = re.search(r'<base href="(.*?)"', page.text)[1]
            assert urljoin(f"https://example.com/weft{path}", base) == "https://example.com/weft/"
        script = re.search(r'src="(.*?)"', page.text)[1]
        packed, plain = (http.get(script, headers={"Accept-Encoding": way}) for way in ("gzip", "identity"))
        assert packed.text == plain.text and packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
        for path in (
            "/assets/none.js",
            "/assets/..%2Findex.html",
            "/assets/%00.js",
            "/api/v1/none",
            "/git/x",
        ):
            assert http.get(path).status_code == 404, path


def test_without_npm_the_wheel_builds_and_its_page_says_how_to_get_the_app(tmp_path, monkeypatch):
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, env=os.environ | {"PATH": str(tmp_path)}, check=True)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert "hub/web/unbuilt.html" in names and not [name for name in names if "bundled/ui" in name]

    monkeypatch.setattr(pages, "bundled", lambda name: tmp_path / name)
    application = FastAPI()
    application.include_router(pages.page_routes())
    assert "Install Node" in TestClient(application).get("/").text
