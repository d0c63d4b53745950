#include "program.hpp"

namespace hako::test {
namespace {
using testing::AllOf;
using testing::FieldsAre;

auto Fails(const std::string& words) { return FieldsAre(1, "", HasSubstr(words)); }

class HakoCmd : public RegionTest {
 protected:
  template <typename... Arguments>
  Result run(Arguments... words) const {
    return Program(dir, {"hako-cmd", words...}).finish();
  }
  Child master{serve(master_options())};
  Client client{dir, kPatience};
};

TEST_F(HakoCmd, GivesCommandsAndFailsWhenOneIsRefused) {
  EXPECT_THAT(run("status"), Prints("status=stopped\n"));
  EXPECT_THAT(run("stop"), Fails("the state is stopped"));
  EXPECT_THAT(run("start", "--wait"), Prints("start\n"));
  EXPECT_THAT(run("status", "--json"), Prints(HasSubstr(R"({"status":"running","clock":"virtual")")));
  EXPECT_THAT(run("stop", "--wait"), Prints("stop\n"));
  EXPECT_THAT(run("--json", "reset", "--wait"), Prints(R"({"command":"reset","status":"stopped"})"
                                                       "\n"));
}

TEST_F(HakoCmd, ExplainsMistakes) {
  EXPECT_THAT(run("frobnicate"), Fails("Unknown command: frobnicate"));
  EXPECT_THAT(run("dump"), Fails("real_id is required"));
  EXPECT_THAT(run("dump", "7"), Fails("no channel 7"));
  EXPECT_THAT(run("--run-dir", temp.path().string(), "ls"), Fails("ERROR: Not found hako-master on this PC\n"));
  EXPECT_THAT(run("--version"), Prints(testing::StartsWith("hako-cmd version ")));
}

TEST_F(HakoCmd, ListsTablesAndKeepsNamesFromSteeringTheTerminal) {
  Asset first(named("first"));
  const Asset second(named("se\x1b[2Jcond\xff"));
  first.create_channel({.robot = "r", .logical_id = 5, .size = 8, .label = "pose"});
  EXPECT_THAT(run("ls"), Prints("first\nse\\x1b[2Jcond\xff\n"));
  EXPECT_THAT(run("real_cid", "r", "5"), Prints("0\n"));
  EXPECT_THAT(run("real_cid", "r", "6"), Prints("-1\n"));
  EXPECT_THAT(run("pmeta"), Prints(AllOf(HasSubstr("assets[0].name = first\n"), HasSubstr("channels[0].size = 8\n"))));
  EXPECT_THAT(run("jmeta"), Prints(AllOf(HasSubstr(R"("master_data":{)"), HasSubstr(R"("se\u001b[2Jcond\ufffd")"))));
  EXPECT_THAT(run("top", "-n", "1", "--interval", "0.01"), Prints(AllOf(HasSubstr("2 assets"), HasSubstr("pose"))));
}

TEST_F(HakoCmd, DumpsAndRestoresAChannelButNotAnExclusiveOne) {
  client.create_channel({.robot = "open", .size = 6});
  client.create_channel({.robot = "fleet", .size = 6, .writer = "planner"});
  const std::string file = write_file(temp.path() / "value", "abcd");
  EXPECT_THAT(run("restore", "0", file), Prints(""));
  EXPECT_THAT(run("restore", "1", file), Fails("exclusive"));
  EXPECT_THAT(run("restore", "0", file + "-missing"), Fails("No such file"));
  EXPECT_THAT(run("restore", "0", write_file(file, "1234567").string()), Fails("too large"));
  EXPECT_THAT(run("dump", "0"), Prints(std::string("abcd\0\0", 6)));
}

TEST_F(HakoCmd, FollowsAChannelAndTheLog) {
  Channel channel = client.create_channel({.robot = "r", .size = 8});
  Program echo(dir, {"hako-cmd", "echo", "0", "-n", "2"});
  const Program log(dir, {"hako-cmd", "plog", "--follow"});
  for (const int number : {1, 2}) {
    put(channel, number);
    client.log(LogLevel::kInfo, "note " + std::to_string(number));
    ASSERT_TRUE(echo.prints("version=" + std::to_string(number)));
    ASSERT_TRUE(log.prints("external: note " + std::to_string(number)));
  }
  EXPECT_THAT(echo.finish(), Prints("version=1 size=8 0100000000000000\nversion=2 size=8 0200000000000000\n"));
}

TEST_F(HakoCmd, StillShowsTheLogOfADeadMaster) {
  client.log(LogLevel::kError, "last words");
  master.kill();
  EXPECT_THAT(run("plog"), FieldsAre(1, HasSubstr("last words"), HasSubstr("has died")));
  EXPECT_THAT(run("status"), Fails("Not found hako-master"));
}

TEST_F(HakoCmd, RandomBytesOverTheRegionCrashNeitherItNorTheMaster) {
  std::mt19937 random(4);
  const std::string file = write_file(temp.path() / "value", "abcd");
  const std::vector<std::vector<std::string>> commands{{"status"},
                                                       {"ls"},
                                                       {"pmeta"},
                                                       {"jmeta"},
                                                       {"plog"},
                                                       {"dump", "0"},
                                                       {"restore", "0", file},
                                                       {"start"},
                                                       {"reset"},
                                                       {"real_cid", "r", "0"},
                                                       {"top", "-n", "1", "--interval", "0.001"}};
  for (std::uint64_t round = 0; round < effort("HAKO_CRASH_ROUNDS", 4); ++round) {
    try {
      Client(dir, kPatience).create_channel({.robot = "r", .size = 8});
    } catch (const Error&) {  // The last round's damage may refuse it.
    }
    master.stop();  // So that it does not replace the files just while they are being written.
    scribble_over_region(dir, random);
    master.resume();
    for (std::vector<std::string> words : commands) {
      words.insert(words.begin(), "hako-cmd");
      const Result result = Program(dir, words).finish();
      EXPECT_TRUE(result.code == 0 || (result.code == 1 && result.err.starts_with("ERROR: ")))
          << words[1] << result.err;
    }
  }
  EXPECT_TRUE(master.running());
}

}  // namespace
}  // namespace hako::test
