"""Hands the service's messages to pages, unread."""

import asyncio
import contextlib
import weakref
from collections.abc import Iterator

from aiohttp import web

CLOSING_S = 0.5
DEMO_FINISHED = 4000
"""A WebSocket close code, as in feed.js."""


class Relay:
    """A page asks for each message and gets the next one to be published, or "" if the service is silent.

    So nothing queues behind a slow page, and a page knows that an answer is younger than its question.
    """

    def __init__(self, silent: bool) -> None:
        self._settings = {"silent": silent}
        self._answer = ""
        self._answered = asyncio.Event()
        self._pages: weakref.WeakSet[web.WebSocketResponse] = weakref.WeakSet()

    async def follow(self, messages: Iterator[bytes | None]) -> None:
        while True:
            message = await asyncio.to_thread(lambda: next(messages))
            self._answer = (message or b"").decode(errors="replace")
            self._answered.set()
            self._answered.clear()

    async def serve_page(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(compress=False, max_msg_size=1024, timeout=CLOSING_S)
        await page.prepare(request)
        self._pages.add(page)
        with contextlib.suppress(ConnectionError):
            await page.send_json(self._settings)
            async for _ in page:
                await self._answered.wait()
                await page.send_str(self._answer)
        return page

    async def finish_demo(self) -> None:
        await asyncio.gather(*(page.close(code=DEMO_FINISHED) for page in self._pages))
