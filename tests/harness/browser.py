"""Debian's Chromium, driven over its DevTools pipe. It can reach nothing but 127.0.0.1."""

import base64
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from harness import installs
from harness.processes import Child, Server, wait_until

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    "--disable-lcd-text",
]
# Chromium reads commands from descriptor 3, and answers on 4.
ON_ITS_PIPE = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]


class Browser(Server):
    """One tab. `faults` gathers its exceptions and console errors, and `requests` the URLs that it asks."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.requests: list[str] = []
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process: Child | None = None
        self._ids = itertools.count(1)
        self._session: dict[str, str] = {}
        self._unread = b""

    def start(self) -> Self:
        chromium = installs.debian("chromium", "chromium", "fonts-dejavu-core", "fonts-inter")
        home = Path(self._home.name)
        fonts = f"<dir>{chromium.prefix}/share/fonts</dir><cachedir>{home}/fonts</cachedir>"
        (home / "fonts.conf").write_text(f"<fontconfig>{fonts}</fontconfig>")
        variables = {"HOME": str(home), "FONTCONFIG_FILE": f"{home}/fonts.conf", **chromium.variables}
        # Debian keeps one library that Chromium needs in a folder of its own.
        variables["LD_LIBRARY_PATH"] += "".join(
            f":{path}" for path in chromium.prefix.glob("lib/*/pulseaudio")
        )
        flags = [*FLAGS, f"--user-data-dir={home}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        with (home / "log").open("w") as log:
            self._process = Child(
                [*ON_ITS_PIPE, chromium.prefix / "lib/chromium/chromium", *flags],
                env={"PATH": os.defpath, **variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        return self

    def close(self) -> None:
        if self._process:
            self._process.kill()
        self._home.cleanup()

    def open(self, url: str, *, width: int = 1200, scheme: str = "light") -> None:
        self.call("Page.navigate", url="about:blank")
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1, mobile=False
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.faults.clear()
        self.requests.clear()
        self.call("Page.navigate", url=url)

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({selector!r})].map(n => n.textContent)"))

    def wait_for(self, selector: str, text: str = "") -> None:
        wait_until(lambda: any(text in one for one in self.texts(selector)), f"{text!r} in {selector}")

    def screenshot(self) -> bytes:
        """The whole page, as a PNG."""
        page = self.evaluate("document.documentElement.getBoundingClientRect().toJSON()")
        clip = {"x": 0, "y": 0, "width": page["width"], "height": page["height"], "scale": 1}
        return base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        )

    def call(self, method: str, **parameters: object) -> dict[str, Any]:
        assert self._process and self._process.stdin
        command = {"id": next(self._ids), "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._read()).get("id") != command["id"]:
            self._note(message.get("method"), message.get("params", {}))
        assert "error" not in message, f"{method}: {message['error']}"
        return dict(message["result"])

    def _note(self, event: str | None, details: dict[str, Any]) -> None:
        if event == "Runtime.exceptionThrown":
            self.faults.append(json.dumps(details["exceptionDetails"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.faults.append(details["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])

    def _read(self) -> dict[str, Any]:
        assert self._process and self._process.stdout
        while b"\0" not in self._unread:
            more = self._process.stdout.read(1 << 20)
            assert more, f"Chromium ended:\n{Path(self._home.name, 'log').read_text()[-4000:]}"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return dict(json.loads(message))
