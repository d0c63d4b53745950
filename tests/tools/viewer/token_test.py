"""The access token of `hako-fleet view`, and the files that hold it."""
import os
import shutil
import stat
import subprocess
import unittest

from programs import BIN, ProgramTest, eventually, get_token, send_request, stop

OTHER_TOKEN = "ab" * 32
SERVICE_ID, MEMBER_ID = 61001, 61002  # Numeric users and groups, which need no account.
requires_root = unittest.skipUnless(os.geteuid() == 0, "changing a file's owner or a process's user needs root")


class Token(ProgramTest):
    def setUp(self):
        super().setUp()
        self.run_directory = self.folder / "run"
        self.group_file = self.run_directory / "viewer.token"

    def start_fleet(self):
        fleet = self.start_jam()
        eventually((self.run_directory / "control.sock").exists, "the control socket")
        return fleet

    def get_status(self, url, token):
        """The status of /frame, retried while the fleet is absent or slow."""
        def request_frame():
            status = send_request(url, "/frame", Authorization=f"Bearer {token}")[0]
            return status != 503 and status

        return eventually(request_frame, "a reply from the fleet")

    def write_token_file(self, path, mode, text=OTHER_TOKEN):
        path.write_text(text + "\n")
        path.chmod(mode)

    def expect_group_file_to_be_ignored(self, expected_warning):
        url = self.start_viewer(stderr=subprocess.PIPE)
        self.assertEqual(self.get_status(url, OTHER_TOKEN), 401)
        self.assertEqual(self.get_status(url, get_token(url)), 200)
        self.viewer.terminate()
        self.assertIn(expected_warning, self.viewer.communicate()[1])

    def test_fleet_data_needs_the_token(self):
        self.start_fleet()
        url = self.start_viewer()
        self.assertRegex(url, r"^http://127\.0\.0\.1:\d+/#token=[0-9a-f]{64}$")
        token = get_token(url)
        self.assertEqual(self.get_status(url, token), 200)
        for path in ["/frame", "/floor", "/robots/1", f"/frame?token={token}"]:
            status, body, headers = send_request(url, path, Cookie=f"token={token}")
            self.assertEqual((status, headers["WWW-Authenticate"]), (401, "Bearer"), path)
            self.assertNotIn("follower", body)
        for header in ["", "Bearer", "Bearer  ", f"Bearer {token[:-1]}", f"Bearer {token[:-1]}x", f"Bearer {token}0",
                       f"Bearer x{token[1:]}", f"Basic {token}", token]:
            self.assertEqual(send_request(url, "/frame", Authorization=header)[0], 401, header)
        self.assertNotEqual(send_request(url, "/frame", Authorization=f"bearer  {token}")[0], 401)

    def test_public_paths_hold_no_name_and_no_token(self):
        self.start_fleet()
        url = self.start_viewer()
        eventually(lambda: "hakofleet_up 1" in send_request(url, "/metrics")[1], "the fleet's metrics")
        for path in ["/", "/metrics"]:
            status, body, headers = send_request(url, path)
            self.assertEqual((status, headers["Referrer-Policy"], headers["Set-Cookie"]), (200, "no-referrer", None))
            self.assertNotIn("follower", body)
            self.assertNotIn(get_token(url), body)

    def test_no_token_option_opens_the_fleet_and_writes_no_file(self):
        self.start_fleet()
        url = self.start_viewer("--no-token")
        self.assertRegex(url, r":\d+/$")
        self.assertEqual(self.get_status(url, ""), 200)
        self.assertEqual(list(self.folder.glob("[rs]*/**/*.token")), [])

    def test_files_are_closed_to_other_users_under_any_umask(self):
        self.start_fleet()
        token = get_token(self.start_viewer(umask=0))
        [user_file] = (self.folder / "state/hakofleet").iterdir()
        for path, expected_mode in (self.group_file, 0o640), (user_file, 0o600):
            self.assertEqual((path.read_text(), stat.S_IMODE(path.stat().st_mode)), (token + "\n", expected_mode))
        self.assertEqual(stat.S_IMODE(user_file.parent.stat().st_mode), 0o700)

    def test_token_outlives_a_late_fleet_a_wiped_run_directory_and_a_restart(self):
        url = self.start_viewer()
        token = get_token(url)
        self.assertEqual(send_request(url, "/frame")[0], 401)
        self.assertFalse(self.run_directory.exists())
        for _ in range(2):
            fleet = self.start_fleet()
            eventually(self.group_file.exists, "the group file")
            self.assertEqual(self.group_file.read_text(), token + "\n")
            self.assertEqual(self.get_status(url, token), 200)
            stop(fleet)
            shutil.rmtree(self.run_directory)
        stop(self.viewer)
        self.assertEqual(get_token(self.start_viewer()), token)

    def test_concurrent_viewers_agree_on_one_token_for_each_run_directory(self):
        viewers = [self.start("hako-fleet", "view", "--port", "0") for _ in range(4)]
        [token] = {get_token(viewer.stdout.readline().strip()) for viewer in viewers}
        self.assertEqual(get_token(self.start_viewer("--run-dir", "./run/")), token)
        self.assertNotEqual(get_token(self.start_viewer("--run-dir", "other")), token)

    def test_viewers_of_different_users_accept_the_group_token(self):
        early_url = self.start_viewer()
        stop(self.viewer)
        self.start_fleet()
        self.write_token_file(self.group_file, 0o640)
        url = self.start_viewer()
        self.assertEqual(get_token(url), get_token(early_url))
        self.assertEqual(self.get_status(url, OTHER_TOKEN), 200)

        self.environment["XDG_STATE_HOME"] = str(self.folder / "jam.map")  # No directory can be created in a file.
        self.assertEqual(get_token(self.start_viewer()), OTHER_TOKEN)

    def test_ignores_an_unsafe_or_malformed_group_file(self):
        self.start_fleet()
        for mode in 0o644, 0o660:
            self.write_token_file(self.group_file, mode)
            self.expect_group_file_to_be_ignored("not a regular file of mode 0640")
        for text in "", OTHER_TOKEN + "0", "x" * 64:
            self.write_token_file(self.group_file, 0o640, text)
            self.expect_group_file_to_be_ignored("does not hold 64 hexadecimal digits")
        self.group_file.unlink()
        os.mkfifo(self.group_file, 0o600)
        self.expect_group_file_to_be_ignored("not a regular file")

    def test_neither_reads_nor_writes_through_a_symbolic_link(self):
        self.start_fleet()
        target = self.folder / "target"
        self.group_file.symlink_to(target)
        self.expect_group_file_to_be_ignored("symbolic link")
        self.assertFalse(target.exists())
        self.write_token_file(target, 0o600)
        self.expect_group_file_to_be_ignored("symbolic link")
        self.assertEqual(target.read_text(), OTHER_TOKEN + "\n")

    def test_ignores_a_world_writable_run_directory(self):
        self.start_fleet()
        self.run_directory.chmod(0o1777)
        self.write_token_file(self.group_file, 0o640)
        self.expect_group_file_to_be_ignored("world-writable")

    def test_ignores_a_user_file_that_others_can_read(self):
        self.start_viewer()
        [user_file] = (self.folder / "state/hakofleet").iterdir()
        self.write_token_file(user_file, 0o640)
        self.assertNotEqual(get_token(self.start_viewer()), OTHER_TOKEN)

    @requires_root
    def test_group_file_has_the_group_of_the_socket(self):
        self.start_fleet()
        os.chown(self.run_directory / "control.sock", -1, SERVICE_ID)
        self.write_token_file(self.group_file, 0o640)
        self.expect_group_file_to_be_ignored("not a regular file of mode 0600")
        self.group_file.unlink()
        self.start_viewer()
        self.assertEqual(self.group_file.stat().st_gid, SERVICE_ID)

    @requires_root
    def test_ignores_a_run_directory_that_any_user_could_have_created(self):
        self.start_fleet()
        os.chown(self.run_directory, MEMBER_ID, -1)
        self.folder.chmod(0o1777)
        self.expect_group_file_to_be_ignored("other users can replace it")
        self.assertFalse(self.group_file.exists())

    @requires_root
    def test_group_member_needs_no_write_access_to_the_run_directory(self):
        self.start_fleet()
        self.call("hako-fleet", "status")
        for path in self.run_directory, *self.run_directory.iterdir():
            os.chown(path, SERVICE_ID, SERVICE_ID)
        self.run_directory.chmod(0o750)
        self.folder.chmod(0o755)
        (self.folder / "state").mkdir()
        os.chown(self.folder / "state", MEMBER_ID, MEMBER_ID)
        program = shutil.copy(BIN / "hako-fleet-view", self.folder)  # The build directory may be closed to that user.

        def start_member_viewer():
            viewer = self.start(program, "--port", "0", user=MEMBER_ID, group=MEMBER_ID, extra_groups=[SERVICE_ID])
            return viewer.stdout.readline().strip()

        url = start_member_viewer()
        self.assertEqual(self.get_status(url, get_token(url)), 200)
        self.assertEqual(get_token(start_member_viewer()), get_token(url))
        self.assertFalse(self.group_file.exists())
        self.assertEqual(self.get_status(url, get_token(self.start_viewer())), 200)


if __name__ == "__main__":
    unittest.main()
