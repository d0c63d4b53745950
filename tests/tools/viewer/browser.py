"""Headless Chromium, driven over the WebDriver protocol."""
import base64
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile

from programs import PATIENCE_S, eventually, stop

ARGUMENTS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def find_program(name):
    path = os.environ.get(name.upper()) or shutil.which(name)
    if not path:
        raise RuntimeError(f"{name} is not on the PATH; './dev test' installs it, or set {name.upper()} to its file")
    return path


class Browser:
    def __init__(self, width=1280, height=800):
        self.screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.driver = subprocess.Popen([find_program("chromedriver"), "--port=0"], stdout=subprocess.PIPE, text=True,
                                       env={**os.environ, "TMPDIR": self.folder.name})
        self.session = ""
        try:
            self.connect()
        except BaseException:
            self.__exit__()
            raise
        return self

    def connect(self):
        found = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, found))[1])
        # Chromium refuses to run as root with its sandbox.
        arguments = ARGUMENTS + (["--no-sandbox"] if os.geteuid() == 0 else [])
        capabilities = {"goog:chromeOptions": {"binary": find_program("chromium"), "args": arguments},
                        "goog:loggingPrefs": {"browser": "SEVERE"}, "timeouts": {"script": PATIENCE_S * 1000}}
        self.session = "/" + self.command("", capabilities={"alwaysMatch": capabilities})["sessionId"]
        self.command("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=self.screen)

    def __exit__(self, *_):
        try:
            if self.session:
                self.command("", "DELETE")
        finally:
            stop(self.driver)
            self.folder.cleanup()

    def command(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE_S)
        try:
            connection.request(method, f"/session{self.session}{path}", json.dumps(body) if method == "POST" else None)
            reply = connection.getresponse()
            value = json.load(reply)["value"]
        finally:
            connection.close()
        if reply.status != 200:
            raise RuntimeError(value["message"])
        return value

    def open(self, url):
        self.command("/url", url=url)

    def evaluate(self, expression):
        return self.command("/execute/sync", script=f"return {expression}", args=[])

    def text(self, selector):
        """What a person sees of the element."""
        node = f"document.querySelector('{selector}')"
        return self.evaluate(f"(node => node.checkVisibility() ? node.innerText : '')({node})")

    def wait_for(self, selector, text):
        eventually(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def drag(self, *points):
        """Presses on the first point and lets go on the last. With one point, that is a click."""
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in points)
        steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        self.command("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def point_in(self, selector, share=0.5):
        box = self.evaluate(f"document.querySelector('{selector}').getBoundingClientRect()")
        return box["left"] + share * box["width"], box["top"] + box["height"] / 2

    def errors(self):
        """The console's, since the last call."""
        return [entry["message"] for entry in self.command("/se/log", type="browser")]

    def screenshot(self):
        return base64.b64decode(self.command("/screenshot", "GET"))
