"""Hands the service's messages to pages, unread."""

import asyncio
import contextlib
from collections.abc import Iterator

from aiohttp import web


class Relay:
    """A page asks for each message and gets the next one to be published, or "" if the service is silent.

    So nothing queues behind a slow page, and a page knows that an answer is younger than its question.
    """

    def __init__(self, silent: bool) -> None:
        self._settings = {"silent": silent}
        self._answer = ""
        self._answered = asyncio.Event()

    async def follow(self, messages: Iterator[bytes | None]) -> None:
        while True:
            message = await asyncio.to_thread(lambda: next(messages))
            self._answer = (message or b"").decode(errors="replace")
            self._answered.set()
            self._answered.clear()

    async def serve_page(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(compress=False, max_msg_size=1024)
        await page.prepare(request)
        with contextlib.suppress(ConnectionError):
            await page.send_json(self._settings)
            async for _ in page:
                await self._answered.wait()
                await page.send_str(self._answer)
        return page
