"""Runs the real programs in a scratch folder."""
import http.client
import json
import os
import pathlib
import socketserver
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.parse

SOURCE = pathlib.Path(__file__).resolve().parents[3]
BIN = pathlib.Path(os.environ.get("HAKOFLEET_BIN_DIR", SOURCE / "build/bin"))
PATIENCE_S = 120
MARKUP_NAME = "</script><img src=x>"


def eventually(look, what):
    """The first true result of `look`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


def stop(process):
    process.terminate()
    process.communicate(timeout=PATIENCE_S)


def get_token(url):
    return urllib.parse.urlsplit(url).fragment.removeprefix("token=")


def send_request(url, path, method="GET", **headers):
    """Returns the status, the body and the headers of the reply from the server of `url`."""
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=PATIENCE_S)
    try:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers
    finally:
        connection.close()


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "examples").symlink_to(SOURCE / "examples")
        self.environment = {**os.environ, "HAKO_RUN_DIR": str(self.folder / "run"),
                            "XDG_STATE_HOME": str(self.folder / "state")}

    def start(self, program, *arguments, **options):
        process = subprocess.Popen([BIN / program, *arguments], cwd=self.folder, env=self.environment, text=True,
                                   stdout=subprocess.PIPE, **options)
        self.addCleanup(lambda: process.returncode is None and stop(process))
        return process

    def call(self, program, *arguments, code=0, given=""):
        """Standard output, or standard error of a command that is to fail."""
        process = self.start(program, *arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        out, error = process.communicate(given, timeout=PATIENCE_S)
        self.assertEqual(process.returncode, code, error)
        return error if code else out

    def start_viewer(self, *arguments, port=0, **options):
        self.viewer = self.start("hako-fleet", "view", "--port", str(port), *arguments, **options)
        return self.viewer.stdout.readline().strip()

    def start_mock_service(self, get_reply):
        """Answers each request on the control socket with `get_reply(request)`."""
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(json.dumps(get_reply(json.loads(self.rfile.readline()))).encode() + b"\n")

        (self.folder / "run").mkdir(exist_ok=True)
        server = self.enterContext(socketserver.UnixStreamServer(str(self.folder / "run/control.sock"), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)

    def write_jam(self):
        """Returns the arguments of a run in which "follower" waits for a robot that never moves, and "free" is idle."""
        paths = {MARKUP_NAME: [(2, 0), (3, 0), (4, 0)], "follower": [(0, 0), (1, 0), (2, 0)], "free": [(0, 2)]}
        schedule = {name: [{"x": x, "y": y, "t": t} for t, (x, y) in enumerate(path)] for name, path in paths.items()}
        (self.folder / "jam.yaml").write_text(f"schedule: {json.dumps(schedule)}\n")
        (self.folder / "jam.map").write_text("type octile\nheight 3\nwidth 5\nmap\n.....\n@@@@.\n.....\n")
        return ["jam.yaml", "--map", "jam.map", "--stall", "0@0+inf"]

    def start_jam(self):
        return self.start("hako-fleet", "run", *self.write_jam(), "--clock", "wall", "--stay", "--run-dir", "run")
