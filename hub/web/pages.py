"""Serves the built app. Its pages hold no data, so they are open to all."""

import gzip
from pathlib import Path

from fastapi import APIRouter, Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response

from hub.settings import bundled

_HEADERS = {
    # Editors set styles inline. Scripts come only from the hub's own files.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; connect-src 'self'; worker-src 'self'; base-uri 'self'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
# A file's name holds its digest.
_FOR_FILES = _HEADERS | {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
    ".woff2": "font/woff2",
}
# A program that asks for a wrong path under these gets no page.
_NOT_VIEWS = ("api", "assets", "git", "graphql", "healthz", "metrics")


def page_routes() -> APIRouter:
    built = bundled("ui") / "dist"

    def asset(request: Request) -> Response:
        name = request.path_params["name"]
        media_type, file = _MEDIA_TYPES.get(Path(name).suffix), built / "assets" / f"{name}.gz"
        if not (media_type and name.isprintable() and len(name) < 200 and file.is_file()):
            return PlainTextResponse("The app has no such file. Reload the page.\n", 404, _HEADERS)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return FileResponse(
                file, headers=_FOR_FILES | {"Content-Encoding": "gzip"}, media_type=media_type
            )
        return Response(gzip.decompress(file.read_bytes()), headers=_FOR_FILES, media_type=media_type)

    def page(request: Request) -> Response:
        path = request.path_params["path"]
        if path.partition("/")[0] in _NOT_VIEWS:
            return PlainTextResponse("The hub has no such path.\n", 404, _HEADERS)
        file = built / ("graphiql.html" if path == "graphiql" else "index.html")
        if not file.is_file():
            file = Path(__file__).with_name("unbuilt.html")
        # Relative, so that the app also works where a proxy puts it under a path.
        base = "./" + "../" * (request.scope["raw_path"].count(b"/") - 1)
        return HTMLResponse(file.read_text().replace("{base}", base), headers=_HEADERS)

    router = APIRouter()
    router.add_api_route("/assets/{name}", asset, methods=["GET", "HEAD"])
    router.add_api_route("/{path:path}", page, methods=["GET", "HEAD"])
    return router
