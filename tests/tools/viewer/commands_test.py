"""`hako-fleet view` over HTTP, and `ktpg report` from a shell."""
import json
import socket
import unittest
import urllib.parse

from programs import MARKUP_NAME, PATIENCE_S, ProgramTest, eventually, get_token, send_request, stop


class View(ProgramTest):
    def listen(self, *arguments):
        self.url = self.start_viewer(*arguments)
        self.address = urllib.parse.urlsplit(self.url)

    def ask(self, path, method="GET", **headers):
        return send_request(self.url, path, method, Authorization=f"Bearer {get_token(self.url)}", **headers)[:2]

    def ask_fleet(self, path):
        """Tries again while the fleet is absent or slow."""
        return eventually(lambda: (reply := self.ask(path))[0] != 503 and reply, path)

    def metrics(self):
        lines = self.ask("/metrics")[1].splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if not line.startswith("#"))}

    def test_listens_on_loopback_and_checks_the_host(self):
        self.listen("--allow-host", "fleet.example")
        self.assertEqual(self.address.hostname, "127.0.0.1")
        for host in ["localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]", "[::1]:8642", "fleet.example:443"]:
            self.assertEqual(self.ask("/", Host=host)[0], 200, host)
        for host in ["", "other.example", "localhost.other.example", "127.0.0.1.other.example",
                     "localhost:1@a.example"]:
            for path in ["/", "/frame", "/metrics"]:
                self.assertEqual(self.ask(path, Host=host)[0], 403, host)

    def test_only_reads_and_survives_bad_requests(self):
        self.listen()
        self.assertEqual(self.ask("/", "POST")[0], 405)
        self.assertEqual(self.ask("/", "HEAD"), (200, ""))
        self.assertEqual(self.ask("/../jam.map")[0], 404)
        place = (self.address.hostname, self.address.port)
        with socket.create_connection(place) as silent, socket.create_connection(place, PATIENCE_S) as garbled:
            silent.sendall(b"GET / HT")
            garbled.sendall(b"\0\1 nonsense\r\n\r\n")
            self.assertIn(b" 400 ", garbled.recv(100))
            self.assertEqual(self.ask("/")[0], 200)
            stop(self.viewer)
        self.assertEqual(self.viewer.returncode, 0)

    def test_says_why_it_cannot_listen(self):
        self.listen()
        self.assertIn("--port", self.call("hako-fleet", "view", "--port", str(self.address.port), code=1))
        self.assertIn("not an IP address", self.call("hako-fleet", "view", "--listen", "everywhere", code=2))

    def test_follows_a_fleet_that_comes_and_goes(self):
        self.listen()
        self.assertEqual(self.metrics(), {"hakofleet_up": 0})
        status, text = self.ask("/frame")
        self.assertEqual(status, 503)
        self.assertIn("no service listens", text)

        fleet = self.start_jam()
        jam = {"hakofleet_alarms": 1, 'hakofleet_robots{activity="overdue"}': 1,
               'hakofleet_robots{activity="waiting"}': 1}
        eventually(lambda: jam.items() <= self.metrics().items(), "the jam")
        frame = json.loads(self.ask_fleet("/frame")[1])
        self.assertEqual([robot["name"] for robot in frame["robots"]], [MARKUP_NAME, "follower", "free"])
        self.assertEqual(frame["robots"][1]["waitsFor"], 0)
        self.assertEqual(json.loads(self.ask_fleet("/robots/1")[1])["destination"], "2,0")
        for path in ["/robots/3", "/robots/", "/robots/1x", "/robots/" + "9" * 30]:
            self.assertEqual(self.ask_fleet(path)[0], 404, path)

        stop(fleet)
        self.assertEqual(self.metrics(), {"hakofleet_up": 0})
        self.start("hako-fleet", "run", "examples/yard/plan.json", "--config", "examples/yard/fleet.toml", "--stay",
                   "--run-dir", "run")
        eventually(lambda: "tug-1" in self.ask("/frame")[1], "the next fleet")
        self.assertIn("goods-in", self.ask_fleet("/floor")[1])

    def test_a_stopped_fleet_is_an_alarm_and_has_no_estimated_motion(self):
        self.start_jam()
        self.listen()
        stopped_gauge = 'hakofleet_fleet_alarms{kind="stopped"}'
        eventually(lambda: self.metrics().get('hakofleet_robots{activity="overdue"}') == 1, "the jam")
        self.assertEqual(self.metrics()[stopped_gauge], 0)
        self.call("hako-cmd", "stop", "--wait")
        eventually(lambda: self.metrics().get(stopped_gauge) == 1, "the alarm")
        frame = eventually(lambda: (frame := json.loads(self.ask_fleet("/frame")[1]))["fleet_alarms"] and frame,
                           "a frame with the alarm")
        self.assertEqual([robot.get("track") for robot in frame["robots"]], [None] * 3)
        self.call("hako-cmd", "start", "--wait")
        eventually(lambda: self.metrics().get(stopped_gauge) == 0, "the alarm to clear")

    def test_metrics_count_fleet_alarms_without_their_messages(self):
        fleet = self.start_jam()
        eventually((self.folder / "run/control.sock").exists, "the control socket")
        summary = json.loads(self.call("hako-fleet", "status", "--json"))
        stop(fleet)
        summary["activities"] = {"idle": 1, "misconfigured": 2}
        summary["fleet_alarms"] = [{"kind": "unverified", "message": "robot follower is not confirmed"}]
        self.start_mock_service(lambda request: summary)
        self.listen()
        expected = {"hakofleet_alarms": 3, 'hakofleet_robots{activity="misconfigured"}': 2,
                    'hakofleet_fleet_alarms{kind="unverified"}': 1, 'hakofleet_fleet_alarms{kind="stopped"}': 0}
        self.assertEqual({name: self.metrics().get(name) for name in expected}, expected)
        self.assertNotIn("follower", self.ask("/metrics")[1])


class Report(ProgramTest):
    def test_has_the_figures_of_the_run(self):
        config = ["--config", "examples/yard/fleet.toml", "--json"]
        run = json.loads(self.call("ktpg", "simulate", "examples/yard/plan.json", "--trace", "yard.csv", *config))
        report = json.loads(self.call("ktpg", "report", "yard.csv", "--plan", "examples/yard/plan.json", *config))
        for key in ["robots", "arrived", "conflicts", "cost_s", "free_run_s", "makespan_s"]:
            self.assertAlmostEqual(report[key], run[key], places=4, msg=key)
        self.assertEqual(report["report"], "yard.html")

        alone = json.loads(self.call("ktpg", "report", "-", *config, given=(self.folder / "yard.csv").read_text()))
        self.assertEqual(alone["cost_s"], report["cost_s"])
        self.assertNotIn("arrived", alone)
        self.assertTrue((self.folder / "report.html").exists())

    def test_finds_the_robots_of_an_unfinished_run_without_the_plan(self):
        for command in ["ktpg", "simulate"], ["hako-fleet", "run"]:
            self.call(*command, *self.write_jam(), "--trace", "jam.csv", code=1)
            self.assertEqual(json.loads(self.call("ktpg", "report", "jam.csv", "--json"))["still_waiting"], ["0", "1"])

    def test_overwrites_no_input_and_writes_nothing_from_a_bad_trace(self):
        text = "robot,x,y,arrive,depart,speed\n0,0,0,0,,0\n"
        (self.folder / "run.html").write_text(text)
        self.call("ktpg", "report", "run.html", code=2)
        self.assertIn("standard input:3:",
                      self.call("ktpg", "report", "-", "-o", "run.html", code=2, given=text + "0,1"))
        self.assertEqual((self.folder / "run.html").read_text(), text)


if __name__ == "__main__":
    unittest.main()
