"""Keeps other web sites away from the driver's gaze."""

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def own_origin_only(listen_host: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A site can point its own name at this machine, so matching Origin to Host is not enough.
        reached_at = request.get_extra_info("sockname", [listen_host])[0]
        if _host_name(request) not in ("localhost", listen_host, reached_at):
            raise web.HTTPForbidden(text="Open the display by its IP address or the name given to --listen.")
        own_origin = f"http://{request.host}"
        origin = request.headers.get("Origin", own_origin)
        if origin != own_origin or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            raise web.HTTPForbidden(text="The display refuses other web sites. Type its address instead.")
        response = await handler(request)
        response.headers.update(HEADERS)
        return response

    return guard


def _host_name(request: web.Request) -> str | None:
    try:
        return URL.build(scheme="http", authority=request.host).host
    except ValueError:
        return None
