"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

import cv2
import numpy as np

NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
PATIENCE = 120  # seconds


class Browser:
    """One tab, without WebGL or a network. `problems` collects the page's errors and requests."""

    def __init__(self, profile):
        theirs_in, self.to_browser = os.pipe()
        self.from_browser, theirs_out = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (theirs_in, theirs_out)]
        flags = [
            *("--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"),
            *("--disable-gpu", "--disable-3d-apis", "--disable-dev-shm-usage", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-sandbox",  # containers lack what it needs, and the page is the test's own
        ]
        # The browser takes its pipes as descriptors 3 and 4.
        script = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'
        self.process = subprocess.Popen(
            ["bash", "-c", script, "bash", PROGRAM, *flags, "about:blank"],
            pass_fds=ends,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for end in (theirs_in, theirs_out, *ends):
            os.close(end)
        self.unread = b""
        self.calls = 0
        self.session = {}
        self.problems = []
        self.loaded = False
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.to_browser)  # which ends the browser
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
        os.close(self.from_browser)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.from_browser], [], [], PATIENCE)[0], "the browser hangs"
            more = os.read(self.from_browser, 1 << 20)
            assert more, "the browser has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self.loaded |= event == "Page.loadEventFired"
        logged = event == "Log.entryAdded" and message["params"]["entry"]["level"] == "error"
        if logged or event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            self.problems.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        os.write(self.to_browser, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, expression):
        reply = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def open(self, path, width=1000, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.loaded = False
        self.problems.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.loaded:
            self.receive()
        self.settle()

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(element => element.textContent)")

    def middle_of(self, selector):
        """Scrolls it into view."""
        return self.evaluate(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2]
        }}""")

    def drag(self, selector, right, down, clicks=1):
        x, y = self.middle_of(selector)
        steps = [("mousePressed", 0), ("mouseMoved", 0.5), ("mouseMoved", 1), ("mouseReleased", 1)]
        for kind, share in steps:
            place = {"x": x + share * right, "y": y + share * down}
            self.call(
                "Input.dispatchMouseEvent", type=kind, button="left", clickCount=clicks, **place
            )
        self.settle()

    def click(self, selector):
        self.drag(selector, 0, 0)

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        self.settle()

    def canvas(self, selector):
        address = self.evaluate(f"document.querySelector({json.dumps(selector)}).toDataURL()")
        return decode_data_uri(address)


def decode_data_uri(address):
    data = base64.b64decode(address.split(",")[1], validate=True)
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
