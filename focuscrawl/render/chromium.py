"""Starting and replacing Chromium. It has no network of its own."""

import asyncio
import logging
import os
import re
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from focuscrawl.analysis.timeouts import awake_timeout
from focuscrawl.errors import FocusCrawlError

logger = logging.getLogger(__name__)

# Whatever is not intercepted, such as a WebSocket, goes to a proxy whose name does not resolve.
_ARGUMENTS = (
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
)
_NO_SANDBOX = re.compile("no usable sandbox|sandboxing failed|namespace|suid sandbox", re.I)
_ANSWER_SECONDS, _START_SECONDS = 10, 60


class Chromium:
    """One browser, started when it is first needed and again after it has died or hung."""

    def __init__(self, program: str) -> None:
        self._program, self._starting = program, asyncio.Lock()
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._process, self._started_at = 0, 0.0
        self._sandboxed = os.geteuid() != 0  # Chromium has none for root

    async def browser(self) -> Browser:
        # Shielded, as a start that is given up half way would leave a process behind.
        start = asyncio.create_task(self._running())
        start.add_done_callback(lambda _: start.cancelled() or start.exception())  # or it is logged
        return await asyncio.shield(start)

    async def _running(self) -> Browser:
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                await self._stop()
                self._started_at = time.time()
                try:
                    async with awake_timeout(_START_SECONDS):
                        self._driver = await async_playwright().start()
                        self._browser = await self._launch(self._driver)
                except TimeoutError:
                    self._kill_driver()
                    raise self._not_started(f"no answer in {_START_SECONDS} s") from None
            return self._browser

    async def _launch(self, driver: Playwright) -> Browser:
        try:
            browser = await driver.chromium.launch(
                executable_path=self._program,
                args=_ARGUMENTS,
                chromium_sandbox=self._sandboxed,
                handle_sigint=False,
                handle_sigterm=False,
            )
            session = await browser.new_browser_cdp_session()
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except Error as error:
            if self._sandboxed and _NO_SANDBOX.search(error.message):
                logger.warning("This system cannot sandbox Chromium, so it runs without that.")
                self._sandboxed = False
                return await self._launch(driver)
            raise self._not_started(error.message.partition("\n")[0]) from None
        self._process = next(one["id"] for one in processes if one["type"] == "browser")
        return browser

    def _not_started(self, cause: str) -> FocusCrawlError:
        return FocusCrawlError(
            f"{self._program} did not start ({cause}). Name a Chromium that runs with"
            " -s FOCUS_BROWSER=PATH, or give --render off."
        )

    @asynccontextmanager
    async def context(self, browser: Browser, user_agent: str) -> AsyncIterator[BrowserContext]:
        """One that shares nothing with other pages. A browser that cannot close it is killed."""
        context = None
        try:
            async with awake_timeout(_ANSWER_SECONDS):
                context = await browser.new_context(
                    user_agent=user_agent, service_workers="block", accept_downloads=False
                )
            yield context
        finally:
            try:
                async with awake_timeout(_ANSWER_SECONDS):
                    await (context.close() if context else asyncio.sleep(0))
            except Exception:
                context = None
            if context is None:
                self._kill(browser)

    async def has_survived(self, browser: Browser) -> bool:
        await asyncio.sleep(0.5)  # The news of its death comes after the errors that it causes.
        return browser is self._browser and browser.is_connected()

    def _kill(self, browser: Browser) -> None:
        if browser is self._browser and browser.is_connected():
            self._browser = None
            with suppress(OSError):
                os.kill(self._process, signal.SIGKILL)

    async def _stop(self) -> None:
        """Playwright's driver ends its browser as it stops. Either may be dead already."""
        driver, self._driver = self._driver, None
        if driver:
            with suppress(Exception):
                stopping = asyncio.create_task(driver.stop())
                await asyncio.wait([stopping], timeout=_ANSWER_SECONDS)
                if not stopping.done():
                    self._kill_driver()
                await asyncio.wait_for(stopping, _ANSWER_SECONDS)
        self._browser = None

    def _kill_driver(self) -> None:
        """A frozen one ends neither itself nor its browser, and Python waits for it at exit."""
        import psutil

        drivers = []
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if "run-driver" in child.cmdline():
                    drivers.append((abs(child.create_time() - self._started_at), child.pid))
        # Playwright does not tell its driver's process, and a project may run one of its own.
        with suppress(psutil.Error, ValueError):
            ours = psutil.Process(min(drivers)[1])
            for process in [*ours.children(), ours]:
                with suppress(psutil.Error):
                    process.kill()

    async def close(self) -> None:
        frozen_start = asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._kill_driver)
        async with self._starting:
            frozen_start.cancel()
            await self._stop()
