// A full disk, a damaged journal, and clients that misbehave or have no business here.
#include <grp.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemon/control/protocol.hpp"
#include "daemon/service_fixture.hpp"

namespace hakofleet::test {
namespace {
class RawClient {
 public:
  RawClient(const fs::path& run_dir, std::string_view bytes) {
    if (::connect(socket_.get(), control::SocketAddress(run_dir).get(), control::SocketAddress::size()) != 0) {
      throw_errno("connect");
    }
    ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void hang_up() const { ::shutdown(socket_.get(), SHUT_WR); }
  [[nodiscard]] std::string error() const {
    std::string reply;
    for (char byte = 0; ::read(socket_.get(), &byte, 1) == 1 && byte != '\n';) reply += byte;
    return json::parse(reply).at("error").at("message");
  }

 private:
  FileDescriptor socket_{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

TEST_F(ServiceTest, MalformedAndOversizedRequestsGetAClearError) {
  start_service();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"hello\n", "not a JSON object"},
      {std::string(30'000, '[') + std::string(30'000, ']') + '\n', "not a JSON object"},
      {"\xff\xfe\n", "not a JSON object"},
      {"{}\n", "lacks \"request\""},
      {"{\"request\":\"dance\"}\n", "no request 'dance'"},
      {"{\"request\":\"goto\",\"robot\":7,\"place\":\"1,1\"}\n", "\"robot\" is of the wrong type"},
      {"{\"request\":\"task\",\"task\":-1}\n", "\"task\" is of the wrong type"},
      {"{\"request\":\"cancel\",\"robot\":\"a\",\"task\":2}\n", "'cancel' has no member \"task\""},
      {"{\"request\":\"goto\",\"robot\":\"a\",\"place\":\"1,1\",\"dwell\":60}\n", "robot, place, dwell_s"},
      {"{\"request\":\"status\",\"robots\":\"a\"}\n", "has no member \"robots\""},
      {"{\"request\":\"cancel\",\"robot\":\"a\",\"all\":true}\n", "give one of them"},
      {"{\"request\":\"hold\",\"robot\":\"a\",\"robot\":\"b\"}\n", "has a member twice"},
      {"{\"request\":\"hold\",\"all\":true,\"robot\":" + std::string(30'000, '[') + std::string(30'000, ']') + "}\n",
       "is of the wrong type"},
      {std::string(70'000, 'x'), "longer than the limit"},
      {"{\"request\":\"submit\",\"bytes\":999999999999}\n", "larger than the limit"},
      {"{\"request\":\"submit\",\"bytes\":900}\nAgent 0: (0,0)->\n", "the plan was cut short"},
      {"{\"request\":\"hold\",\"all\":true}", "the request was cut short"}};
  for (const auto& [request, cause] : cases) {
    const RawClient client(run_dir, request);
    client.hang_up();
    EXPECT_THAT(client.error(), HasSubstr(cause));
  }
  fleet({"goto", "a", "3,0", "--wait"});
  EXPECT_EQ(summary()["generation"], 1);
}

TEST_F(ServiceTest, StalledClientsLockNobodyOut) {
  configure("clock = 'virtual'\nmax_clients = 4\nclient_timeout_s = 600");
  start_service();
  std::vector<RawClient> stalled;
  stalled.reserve(10);
  for (int count = 0; count < 10; ++count) stalled.emplace_back(run_dir, "{\"request\":");
  fleet({"hold", "a"});
  EXPECT_THAT(stalled.front().error(), HasSubstr("more than 4 clients"));
}

TEST_F(ServiceTest, AStalledClientIsDropped) {
  configure("clock = 'virtual'\nclient_timeout_s = 1");
  start_service();
  EXPECT_THAT(RawClient(run_dir, "{\"request\":").error(), HasSubstr("no whole request came within 1000 ms"));
}

TEST_F(ServiceTest, AFullDiskRefusesWorkLosesNoneAndIsOutlived) {
  start_service();
  fleet({"hold", "a"});
  fleet({"goto", "a", "7,0"});
  const auto limit_files = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(::prlimit(pid_of(kPlannerAsset), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files(1);
  expect_failure({"resume", "a"}, 1, "journal.db' cannot be written");
  expect_failure({"goto", "b", "7,2"}, 1, "the request was not accepted");
  EXPECT_THAT(fleet({"status"}), testing::StartsWith("HALTED"));
  EXPECT_EQ(status("a")["place"], "0,0");

  limit_files(RLIM_INFINITY);
  ASSERT_TRUE(eventually([&] { return summary()["storage_error"].is_null(); }));
  ASSERT_TRUE(becomes("a", "held"));
  fleet({"resume", "a"});
  fleet({"wait"});
  EXPECT_EQ(status("a")["place"], "7,0");
  EXPECT_EQ(status("b")["place"], "0,2");
}

TEST_F(ServiceTest, ADamagedJournalOrAnotherLayoutStopsTheStart) {
  start_service();
  stop_master();
  const auto expect_refusal = [&](const std::string& cause) {
    const std::string before = read_file(state_dir / "journal.db");
    for (const Words& mode : {Words{}, Words{"--check"}}) {
      const Result result = run("hako-master", master_arguments() + mode);
      EXPECT_EQ(result.code, 2);
      EXPECT_THAT(result.err, HasSubstr(cause));
    }
    EXPECT_TRUE(read_file(state_dir / "journal.db") == before);
  };
  write("floor.map", open_floor(9, 4));
  expect_refusal("is for another layout");
  configure();
  fs::resize_file(state_dir / "journal.db", 6000);
  expect_refusal(state_dir.string() + "/journal.db' cannot be used");
}

TEST_F(ServiceTest, ASecondMasterIsTurnedAway) {
  start_service();
  const Result second = run("hako-master", master_arguments());
  EXPECT_EQ(second.code, 1);
  EXPECT_THAT(second.err, HasSubstr("another master"));
  fleet({"goto", "a", "3,0", "--wait"});
}

TEST_F(ServiceTest, OnlyTheGroupMayCommandOrRead) {
  // Directories as open as a careless installation leaves them.
  for (const fs::path& directory : {run_dir.parent_path(), run_dir, state_dir.parent_path(), state_dir}) {
    fs::create_directory(directory);
    fs::permissions(directory, static_cast<fs::perms>(0755));
  }
  start_service();
  for (const fs::path& directory : {run_dir, state_dir}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
      const bool open_to_all = (entry.status().permissions() & fs::perms::others_all) != fs::perms::none;
      EXPECT_FALSE(open_to_all && !entry.is_directory()) << entry.path();
    }
  }
  if (::geteuid() != 0) GTEST_SKIP() << "the rest needs root, to become another user";

  const auto refusals_in_group = [&](gid_t group) {
    constexpr uid_t kNobody = 65534;
    const pid_t child = ::fork();
    if (child == 0) {
      if (::setgroups(0, nullptr) != 0 || ::setgid(group) != 0 || ::setuid(kNobody) != 0) ::_exit(99);
      int refusals = 0;
      for (const std::function<void()>& attempt : std::initializer_list<std::function<void()>>{
               [&] { std::ignore = summary(); }, [&] { const hako::Inspector region(run_dir); }}) {
        try {
          attempt();
        } catch (const std::runtime_error& error) {
          refusals += std::string_view(error.what()).find("group") != std::string_view::npos ? 1 : 10;
        }
      }
      ::_exit(refusals);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    return WEXITSTATUS(status);
  };
  EXPECT_EQ(refusals_in_group(65534), 2);
  EXPECT_EQ(refusals_in_group(::getegid()), 0);
}
}  // namespace
}  // namespace hakofleet::test
