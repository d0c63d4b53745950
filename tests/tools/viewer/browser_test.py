"""The live view and the report, as a person uses them."""
import itertools
import json
import unittest
import urllib.parse

from browser import Browser
from programs import MARKUP_NAME, ProgramTest, eventually, stop

BLUE, AMBER, RED, WHITE = [56, 198, 244], [255, 192, 67], [255, 84, 104], [230, 236, 245]


class Pages(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def setUp(self):
        super().setUp()
        self.browser.open("about:blank")
        self.browser.errors()

    def pixels(self, canvas, colour):
        """How many of the canvas's pixels have about that colour."""
        return self.browser.evaluate(f"""(canvas => {{
            const {{data}} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            const colour = {colour};
            let count = 0;
            for (let at = 0; at < data.length; at += 4) {{
              if (data[at + 3] > 100 && colour.every((value, i) => Math.abs(data[at + i] - value) < 12)) ++count;
            }}
            return count;
          }})(document.getElementById('{canvas}'))""")

    def robot(self, name, expression):
        return self.browser.evaluate(f"(robot => {expression})(scene.robots.find(r => r.name === {json.dumps(name)}))")

    def click_robot(self, name):
        stage = self.browser.evaluate("document.querySelector('main').getBoundingClientRect()")
        x, y = self.robot(name, "[scene.view.x(robot.x), scene.view.y(robot.y)]")
        self.browser.drag((stage["left"] + x, stage["top"] + y))
        self.browser.wait_for("#robot-name", name)

    def open_report(self, *arguments):
        self.call("ktpg", "report", "run.csv", *arguments)
        self.browser.open((self.folder / "run.html").as_uri())
        self.browser.wait_for("#clock", "0:00.0")
        self.browser.wait_for("#scale", " m")

    def slide_to(self, share):
        self.browser.drag(self.browser.point_in("#time", 0.02), self.browser.point_in("#time", share))
        return self.browser.evaluate("document.getElementById('time').valueAsNumber")

    def expect_a_clean_page(self):
        # A 503 only says that the fleet was not there yet, or slow.
        self.assertEqual([error for error in self.browser.errors() if "status of 503" not in error], [])
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        foreign = "performance.getEntriesByType('resource').filter(({name}) => !name.startsWith(location.origin + '/'))"
        self.assertEqual(self.browser.evaluate(foreign), [])

    def test_live_view(self):
        browser = self.browser
        fleet = self.start_jam()
        browser.open(self.start_viewer())
        browser.wait_for("#alarms", f"{MARKUP_NAME}\noverdue")
        browser.wait_for("#states", "waiting\n1")
        browser.wait_for("#states", "idle\n1")
        eventually(lambda: self.pixels("robots", RED) > 100 and self.pixels("robots", AMBER) > 100, "the robots")

        self.click_robot("follower")
        browser.wait_for("#chain", MARKUP_NAME)
        browser.drag(browser.point_in("#chain button"))
        browser.wait_for("#robot-name", MARKUP_NAME)

        self.click_robot("free")
        columns = itertools.cycle([3, 0])

        def drive_is_charted():  # A starved page may miss a whole drive.
            column = next(columns)
            self.call("hako-fleet", "goto", "free", f"{column},2")
            browser.wait_for("#facts", f"last reported\n{column},2")
            eventually(lambda: self.robot("free", f"Math.abs(robot.x - {column}) < 0.01"), "the robot on its goal")
            return self.pixels("chart", WHITE) > 5 and self.pixels("chart", BLUE) > 5

        eventually(drive_is_charted, "the planned and the actual speed")
        self.expect_a_clean_page()

        stop(fleet)
        browser.wait_for("#banner", "no service listens")

    def test_live_view_needs_the_token_and_survives_a_viewer_restart(self):
        browser = self.browser
        self.start_jam()
        url = self.start_viewer()
        browser.open(urllib.parse.urldefrag(url).url)
        browser.wait_for("#banner", "the token is missing or wrong")
        self.assertEqual(browser.evaluate("scene.robots.length"), 0)

        browser.open(url)
        browser.wait_for("#subject", "3 robots")
        self.assertEqual(browser.command("/cookie", "GET"), [])
        stop(self.viewer)
        browser.wait_for("#banner", "the viewer does not answer")
        self.start_viewer(port=urllib.parse.urlsplit(url).port)
        eventually(lambda: browser.text("#banner") == "", "the page to reconnect")

    def test_live_view_shows_fleet_alarms_as_text(self):
        browser = self.browser
        self.start_jam()
        browser.open(self.start_viewer())
        browser.wait_for("#states", "waiting\n1")
        self.call("hako-fleet", "goto", "free", "4,1")
        self.call("hako-cmd", "stop", "--wait")
        browser.wait_for("#banner", "The fleet is stopped: ")
        self.assertIn("driving\n0", browser.text("#states"))
        self.assertEqual(self.robot("free", "robot.track"), None)

        alarm = json.dumps({"kind": "unverified", "message": MARKUP_NAME})
        browser.evaluate(f"""(adopt => {{
            adoptFrame = next => adopt({{...next, fleet_alarms: [...next.fleet_alarms, {alarm}]}});
          }})(adoptFrame)""")
        browser.wait_for("#banner", f"\nThe fleet is unverified: {MARKUP_NAME}")
        self.expect_a_clean_page()

    def test_report_of_a_mixed_fleet(self):
        browser = self.browser
        plan, config = "examples/yard/plan.json", ["--config", "examples/yard/fleet.toml"]
        run = json.loads(self.call("ktpg", "simulate", plan, *config, "--stall=0@3+20", "--trace=run.csv", "--json"))
        self.open_report("--plan", plan, *config)
        self.assertIn(f"cost\n{run['cost_s']:.1f}", browser.text("#figures"))
        self.assertIn(" s", browser.text("#queues"))
        hottest = [255, 138, 118]
        eventually(lambda: self.pixels("floor", hottest) > 10, "the waiting map")
        browser.drag(browser.point_in("#layers button"))
        eventually(lambda: self.pixels("floor", hottest) == 0, "the waiting map to go")

        start = self.robot("tug-1", "[robot.x, robot.y]")
        self.assertAlmostEqual(self.slide_to(0.3) / run["makespan_s"], 0.3, delta=0.01)
        self.assertNotEqual(self.robot("tug-1", "[robot.x, robot.y]"), start)
        self.click_robot("tug-1")
        browser.wait_for("#facts", "goods-in → rack-a")
        self.assertGreater(self.pixels("chart", BLUE), 10)
        self.assertGreater(self.pixels("chart", WHITE), 10)

        self.slide_to(0.99)
        browser.drag(browser.point_in("#play"))
        browser.wait_for("#states", "parked\n4")
        self.expect_a_clean_page()

    def test_report_of_a_jam_on_a_grid(self):
        plan, *options = self.write_jam()
        self.call("ktpg", "simulate", plan, *options[:-1], "0@0+20", "--trace", "run.csv")
        self.open_report("--plan", plan, "--map", "jam.map")
        self.slide_to(0.5)
        self.click_robot("follower")
        self.browser.wait_for("#robot-state", "waiting")
        self.browser.wait_for("#chain", MARKUP_NAME)
        self.expect_a_clean_page()

    def test_report_ranks_a_stall_that_never_ends_first(self):
        plan, *options = self.write_jam()
        self.call("ktpg", "simulate", plan, *options, "--stall", "1@0+20", "--trace", "run.csv", code=1)
        self.open_report("--plan", plan, "--map", "jam.map")
        self.assertRegex(self.browser.text("#queues"),
                         r"\n2,0\n2\d\.\d s, never ends\n1,0\n0\.0 s, never ends\n0,0\n20\.\d s$")
        self.expect_a_clean_page()

    def test_report_of_an_export_shows_rest_waiting_and_removal(self):
        (self.folder / "run.csv").write_text(
            "robot,x,y,arrive,depart,speed,rest,state,end\n"
            "0,0,0,0,40,0,30,,\n0,1,0,42,50,0,8,removed,50\n0,5,0,70,,0,10,working,100\n")
        self.open_report()

        def get_robots_at(time_s):
            self.browser.evaluate(f"seek({time_s})")
            return self.browser.evaluate("scene.robots.filter(r => r.present).map(r => [r.x, r.state])")

        expected = {20: [[0, "parked"]], 35: [[0, "waiting"]], 45: [[1, "parked"]], 60: [], 75: [[5, "parked"]],
                    100: [[5, "waiting"]]}
        self.assertEqual({time_s: get_robots_at(time_s) for time_s in expected}, expected)
        self.assertRegex(self.browser.text("#queues"), r"\n5,0\n19\.1 s\n0,0\n10\.0 s$")
        self.assertNotIn("counts as waiting", self.browser.text("#note"))
        self.expect_a_clean_page()


if __name__ == "__main__":
    unittest.main()
