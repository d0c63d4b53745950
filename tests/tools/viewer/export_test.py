"""What `hako-fleet export` records of rest, waiting and removals, and what `ktpg report` makes of it."""
import csv
import json
import math
import unittest

from programs import ProgramTest, eventually

HEADER = "robot,x,y,arrive,depart,speed,rest,state,end"


class ExportTest(ProgramTest):
    def export_lines(self, *arguments):
        self.call("hako-fleet", "export", "run.csv", *arguments)
        return (self.folder / "run.csv").read_text().splitlines()

    def get_report(self, *arguments):
        return json.loads(self.call("ktpg", "report", "run.csv", "--json", *arguments))


class RealService(ExportTest):
    """Robots 0 and 1 drive one cell along rows 0 and 2 of an open floor, under the virtual clock."""

    def setUp(self):
        super().setUp()
        (self.folder / "floor.map").write_text("type octile\nheight 3\nwidth 6\nmap\n" + "......\n" * 3)
        (self.folder / "plan.txt").write_text("Agent 0: (0,0)->(0,1)->\nAgent 1: (2,0)->(2,1)->\n")
        self.start("hako-fleet", "run", "plan.txt", "--map", "floor.map", "--stay", "--run-dir", "run")
        eventually((self.folder / "run/control.sock").exists, "the control socket")
        self.call("hako-fleet", "wait")

    def get_status(self):
        return json.loads(self.call("hako-fleet", "status", "--json"))

    def add_robot(self, name, place):
        self.call("hako-fleet", "add", name, place)
        eventually(lambda: (name, "idle") in ((row["name"], row["activity"]) for row in self.get_status()["robots"]),
                   f"robot {name} to report")

    def count_overlaps(self):
        """By the first six columns: a robot occupies a cell from setting out for it until it reaches the next."""
        rows = list(csv.DictReader(self.export_lines()))
        stays = []
        for before, row, after in zip([None, *rows], rows, [*rows[1:], None]):
            begin_s = float(before["depart"]) if before and before["robot"] == row["robot"] else -math.inf
            end_s = float(after["arrive"]) if after and after["robot"] == row["robot"] else math.inf
            stays.append((row["robot"], (row["x"], row["y"]), begin_s, end_s))
        return sum(a[0] < b[0] and a[1] == b[1] and max(a[2], b[2]) < min(a[3], b[3]) for a in stays for b in stays)

    def test_dwell_and_idle_time_are_no_waiting(self):
        self.call("hako-fleet", "goto", "0", "3,0", "--dwell", "100")
        self.call("hako-fleet", "goto", "0", "4,0")
        self.call("hako-fleet", "goto", "0", "5,0", "--wait")
        self.call("hako-fleet", "goto", "1", "3,2", "--wait")
        self.export_lines()
        for arguments in [], ["--plan", "plan.txt", "--map", "floor.map"]:
            report = self.get_report(*arguments)
            self.assertLess(report["waiting_s"], 4 * 0.25)  # Each of the four goals starts with a delay of 0.2 s.
            self.assertEqual((report["still_waiting"], report["conflicts"]), ([], 0))

    def test_a_robot_that_is_stuck_at_the_end_is_still_waiting(self):
        self.call("hako-fleet", "hold", "1")
        self.call("hako-fleet", "goto", "1", "5,2")
        self.call("hako-fleet", "goto", "0", "1,0", "--dwell", "2000", "--wait")
        end_s = self.get_status()["time_s"]
        self.export_lines("--from", str(end_s - 1100), "--to", str(end_s - 1000))
        report = self.get_report("--map", "floor.map")
        self.assertEqual(report["still_waiting"], ["1"])
        self.assertAlmostEqual(report["waiting_s"], 100 - 2.9, delta=0.01)  # Less one half turn and one move.

    def test_a_removed_robot_vacates_its_place_and_does_not_drive_to_the_next(self):
        self.call("hako-fleet", "remove", "1")
        self.call("hako-fleet", "goto", "0", "1,2", "--dwell", "10", "--wait")
        self.assertEqual(self.count_overlaps(), 0)
        self.add_robot("1", "5,2")
        self.add_robot("late", "0,0")
        self.call("hako-fleet", "goto", "1", "5,1", "--wait")
        self.assertEqual(self.count_overlaps(), 0)
        for arguments in [], ["--plan", "plan.txt", "--map", "floor.map"]:
            report = self.get_report(*arguments)
            self.assertEqual((report["robots"], report["conflicts"], report["driven_m"]), (3, 0, 1 + 2 + 1 + 1))

    def test_a_robot_is_removed_and_added_at_the_instant_of_its_arrival(self):
        self.call("hako-fleet", "remove", "1")
        self.add_robot("1", "5,2")
        self.call("hako-fleet", "goto", "1", "5,1", "--wait")
        rows = [row for row in csv.DictReader(self.export_lines()) if row["robot"] == "1" and row["state"] != "absent"]
        self.assertEqual([(row["x"], row["y"], row["state"]) for row in rows],
                         [("0", "2", ""), ("1", "2", "removed"), ("5", "2", ""), ("5", "1", "resting")])


class MockService(ExportTest):
    """Histories that take a restart, an upgrade or hours to arise. Place n is at (n, 0), and the time is 5000 s."""

    def serve(self, arrivals, transitions, **status):
        """Of robot 0. An arrival is (place, set_out_s, arrived_s), and `transitions` is None for an earlier release."""
        robot = {"activity": "idle", "place_id": 0, "destination_id": 0, "queued_goals": 0, "arrived_s": 0, **status}
        layout = {"places": {"x": list(range(9)), "y": [0] * 9, "name": []}, "stations": {"name": [], "place": []},
                  "lanes": dict.fromkeys(["from", "to", "max_speed_mps", "vehicles", "name"], []),
                  "vehicle_types": [], "grid": None}

        def get_reply(request):
            if request["request"] != "history":
                return layout if request["request"] == "layout" else {"time_s": 5000, "robots": [robot]}
            page = request["page"]
            reply = {"next_page": page + 1 if page + 1 < max(len(arrivals), len(transitions or [])) else None,
                     "arrivals": [[0, place, place, 0, set_out_s, time_s, 0]
                                  for place, set_out_s, time_s in arrivals[page:page + 1]
                                  if request["from_s"] <= time_s <= request["to_s"]]}
            if transitions is not None:
                reply["transitions"] = [[0, time_s, state] for time_s, state in transitions[page:page + 1]
                                        if request["from_s"] <= time_s <= request["to_s"]]
            return reply

        self.start_mock_service(get_reply)

    def test_an_earlier_release_gives_six_columns(self):
        self.serve([(0, 0, 0), (1, 10, 12)], None, place_id=1)
        self.assertEqual(self.export_lines(), ["robot,x,y,arrive,depart,speed", "0,0,0,0,10,0", "0,1,0,12,,0"])

    def test_a_restart_repeats_arrivals_and_states_without_effect(self):
        self.serve([(0, 0, 0), (1, 10, 12), (0, 0, 0), (1, 10, 12), (1, 40, 40)],
                   [(0, "resting"), (4, "working"), (8, "working"), (12, "resting"), (30, "resting")], place_id=1)
        self.assertEqual(self.export_lines("--to", "9000"),
                         [HEADER, "0,0,0,0,10,0,4,,", "0,1,0,12,,0,4988,resting,5000"])

    def test_standing_before_the_first_known_state_is_no_waiting(self):
        self.serve([(0, 0, 0), (1, 100, 102), (2, 4010, 4012)], [(4000, "working"), (4012, "resting")], place_id=2)
        self.export_lines()
        self.assertAlmostEqual(self.get_report()["waiting_s"], 10)

    def test_a_drive_whose_first_transition_has_expired_keeps_its_waiting(self):
        self.serve([(0, 1398, 1400), (1, 1420, 1422)], [(1422, "resting")], place_id=1)
        self.export_lines()
        self.assertAlmostEqual(self.get_report()["waiting_s"], 20)

    def test_a_stall_that_began_long_before_the_period_is_in_it(self):
        self.serve([(0, 0, 0), (1, 4500, 4502)], [(0, "working"), (4502, "resting")], place_id=1)
        self.assertEqual(self.export_lines("--last", "1000"),
                         [HEADER, "0,0,0,4000,4500,0,,,", "0,1,0,4502,,0,498,resting,5000"])

    def test_the_status_stands_in_for_an_expired_history(self):
        self.serve([], [], activity="overdue", place_id=3, destination_id=5, arrived_s=7)
        self.assertEqual(self.export_lines("--last", "100"), [HEADER, "0,3,0,4900,,0,,working,5000"])

    def test_a_removal_at_an_unknown_time_follows_the_last_arrival(self):
        self.serve([(0, 0, 0), (1, 10, 12)], [(4000, "removed")], activity="removed")
        self.assertEqual(self.export_lines()[2:], ["0,1,0,12,12,0,,removed,12", "0,-1000000,-1000000,12,,0,,absent,"])

    def test_a_robot_that_is_added_again_on_its_place_has_a_second_row(self):
        self.serve([(0, 0, 0), (0, 50, 50)], [(0, "resting"), (20, "removed"), (50, "resting")], arrived_s=50)
        self.assertEqual(self.export_lines("--to", "60"),
                         [HEADER, "0,0,0,0,20,0,20,removed,20", "0,-1000000,-1000000,20,50,0,,absent,",
                          "0,0,0,50,,0,10,resting,60"])
        self.assertEqual(self.export_lines("--to", "10"), [HEADER, "0,0,0,0,,0,10,resting,10"])
        self.assertEqual(self.export_lines("--from", "30", "--to", "60"), [HEADER, "0,0,0,50,,0,10,resting,60"])


if __name__ == "__main__":
    unittest.main()
