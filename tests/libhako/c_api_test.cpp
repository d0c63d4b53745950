// A process has one attachment through the C API, so each test's asset lives in a child.
#include <malloc.h>

#include "hako/config.hpp"
#include "hako_asset.h"
#include "hako_conductor.h"
#include "libhako/support.hpp"

namespace hako::test {
namespace {
using testing::ElementsAre;
using testing::FieldsAre;

std::vector<std::string> calls;

void note(const std::string& what) { calls.push_back(what + "@" + std::to_string(hako_asset_simulation_time())); }
int write_number(int channel, std::int64_t number) {
  return hako_asset_pdu_write("Robot", channel, reinterpret_cast<const char*>(&number), sizeof number);
}
std::int64_t read_number(int channel) {
  std::int64_t number = -1;
  EXPECT_EQ(hako_asset_pdu_read("Robot", channel, reinterpret_cast<char*>(&number), sizeof number), 0);
  return number;
}

/// For is_force_stop: gives the reset as soon as the stop is complete.
int reset_when_stopped() {
  if (Inspector().master().state == State::kStopped && hako_asset_simulation_time() > 0) {
    EXPECT_EQ(hako_trigger_event(HAKO_TRIGGER_EVENT_ID_RESET), 0);
  }
  return 0;
}

class CApi : public RegionTest {
 protected:
  CApi() {
    setenv("HAKO_RUN_DIR", dir.c_str(), 1);
    unsetenv("HAKO_CONFIG_PATH");
    write_file(temp.path() / "types.json", R"([{"channel_id": 0, "pdu_size": 16, "name": "motor", "type": "t"},
                                               {"channel_id": 1, "pdu_size": 8, "name": "pos", "type": "t"}])");
  }

  static void in_child(const std::function<void()>& body) {
    Child child([&] {
      body();
      std::fflush(stdout);
      return HasFailure() ? 1 : 0;
    });
    EXPECT_EQ(child.wait(), 0);
  }

  int enrol(hako_asset_callbacks_t& callbacks, const char* name = "asset") const {
    return hako_asset_register(name, definitions.c_str(), &callbacks, 1000, HAKO_ASSET_MODEL_PLANT);
  }

  /// Runs `manual` as the manual callback of the only asset, under a conductor in the same process.
  void run_manually(int (*manual)(hako_asset_context_t*)) const {
    in_child([&] {
      hako_asset_callbacks_t callbacks{.on_manual_timing_control = manual};
      ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
      ASSERT_EQ(enrol(callbacks), 0);
      ASSERT_EQ(hako_trigger_event(HAKO_TRIGGER_EVENT_ID_START), 0);
      EXPECT_EQ(hako_asset_start(), 42);
      EXPECT_EQ(hako_asset_start(), EINVAL);
    });
  }

  std::filesystem::path definitions =
      write_file(temp.path() / "pdus.json", R"({"paths": [{"id": "t", "path": "types.json"}],
                                                "robots": [{"name": "Robot", "pdutypes_id": "t"}]})");
};

TEST_F(CApi, ArgumentsAreCheckedInHakoniwasOrder) {
  in_child([&] {
    const auto callback = [](hako_asset_context_t*) { return 0; };
    hako_asset_callbacks_t none{};
    hako_asset_callbacks_t both{.on_simulation_step = callback, .on_manual_timing_control = callback};
    const auto model = HAKO_ASSET_MODEL_CONTROLLER;
    EXPECT_EQ(hako_asset_register("", "missing.json", &none, 1, model), EINVAL);
    EXPECT_EQ(hako_asset_register("a", "missing.json", nullptr, 1, model), ENOENT);
    EXPECT_EQ(hako_asset_register("a", definitions.c_str(), nullptr, 1, model), EINVAL);
    EXPECT_EQ(hako_asset_register("a", definitions.c_str(), &none, 0, model), EINVAL);
    EXPECT_EQ(enrol(both), EINVAL);
    EXPECT_EQ(enrol(none), EIO) << "no master";
    EXPECT_EQ(hako_asset_start(), EINVAL);
    EXPECT_EQ(write_number(0, 1), EINVAL);
    EXPECT_EQ(hako_trigger_event(HAKO_TRIGGER_EVENT_ID_START), EINVAL);

    ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
    EXPECT_EQ(hako_conductor_start(1000, 1000), -1);
    const Asset rival(named("taken"));
    EXPECT_EQ(enrol(none, "taken"), EIO);
    ASSERT_EQ(enrol(none), 0);
    EXPECT_EQ(write_number(0, 1), EIO) << "not started yet";
    EXPECT_EQ(hako_asset_register_data_recv_event("Robot", 0, nullptr, nullptr), EINVAL);
    EXPECT_EQ(hako_initialize_for_external(), EIO);
    EXPECT_EQ(hako_asset_attach_core(), 0);
    EXPECT_EQ(hako_trigger_event(3), EINVAL);
    EXPECT_EQ(hako_asset_start_no_wait([] { return 1; }), EIO);
    hako_conductor_stop();
    EXPECT_FALSE(std::filesystem::exists(dir));
  });
}

TEST_F(CApi, CallbacksRunInOrderThroughTwoRuns) {
  in_child([&] {
    hako_asset_callbacks_t callbacks{};
    callbacks.on_initialize = [](hako_asset_context_t*) {
      note("initialize");
      EXPECT_EQ(read_number(0), 0);
      int id = -1;
      EXPECT_EQ(hako_asset_register_data_recv_event(
                    "Robot", 0, [](int) { note("receive"); }, &id),
                0);
      EXPECT_EQ(id, 0);
      return 0;
    };
    callbacks.on_simulation_step = [](hako_asset_context_t*) {
      note("step");
      EXPECT_EQ(hako_asset_current_time(), hako_asset_simulation_time() - 1000);
      EXPECT_EQ(hako_asset_current_time() == 0 ? write_number(0, 5) : hako_trigger_event(HAKO_TRIGGER_EVENT_ID_STOP),
                0);
      return 0;
    };
    callbacks.on_reset = [](hako_asset_context_t*) { return note("reset"), 0; };
    ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
    ASSERT_EQ(enrol(callbacks), 0);
    for (int run = 0; run < 2; ++run) {
      calls.clear();
      ASSERT_TRUE(eventually([] { return Inspector().master().state == State::kStopped; }));
      ASSERT_EQ(hako_trigger_event(HAKO_TRIGGER_EVENT_ID_START), 0);
      EXPECT_EQ(hako_asset_start_no_wait(reset_when_stopped), EINTR);
      EXPECT_THAT(calls, ElementsAre("initialize@0", "step@1000", "receive@2000", "step@2000", "reset@0"));
    }
  });
}

TEST_F(CApi, SleepTakesWholeSteps) {
  run_manually([](hako_asset_context_t*) {
    for (const auto& [sleep, reached] : {std::pair(0, 1000), {1000, 2000}, {2001, 5000}}) {
      EXPECT_EQ(hako_asset_usleep(sleep), 0);
      EXPECT_EQ(hako_asset_current_time(), reached);
      EXPECT_EQ(hako_asset_simulation_time(), reached);
      EXPECT_EQ(hako_asset_min_asset_time(), reached - 1000);
    }
    EXPECT_EQ(hako_asset_usleep_no_wait(1000, [] { return 1; }), EINTR);
    return 42;
  });
}

TEST_F(CApi, PduCallsMoveTheFirstBytes) {
  run_manually([](hako_asset_context_t*) {
    std::string buffer(17, '?');
    EXPECT_EQ(hako_asset_pdu_write("Robot", 0, "abcdef", 6), 0);
    EXPECT_EQ(hako_asset_pdu_write("Robot", 0, "XY", 2), 0);
    EXPECT_EQ(hako_asset_pdu_read("Robot", 0, buffer.data(), 8), 0);
    EXPECT_EQ(buffer.substr(0, 9), std::string("XYcdef\0\0?", 9));
    EXPECT_EQ(hako_asset_pdu_create("Robot", 0, 100), 0);
    EXPECT_EQ(hako_asset_pdu_read("Robot", 0, buffer.data(), 17), EIO);
    EXPECT_EQ(hako_asset_pdu_read("Robot", 0, buffer.data(), 0), EINVAL);
    EXPECT_EQ(write_number(9, 3), EIO);
    EXPECT_EQ(hako_asset_pdu_create("Robot", 9, 8), 0);
    EXPECT_EQ(write_number(9, 3), 0);
    // The same address, and now another name.
    buffer = "Robot";
    EXPECT_EQ(hako_asset_pdu_write(buffer.c_str(), 0, "a", 1), 0);
    buffer[0] = 'H';
    EXPECT_EQ(hako_asset_pdu_write(buffer.c_str(), 0, "a", 1), EIO);
    return 42;
  });
}

TEST_F(CApi, CreatingAChannelAgainKeepsNoMemory) {
  run_manually([](hako_asset_context_t*) {
    constexpr std::size_t kCalls = 10'000;
    const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    EXPECT_EQ(hako_asset_pdu_create("Robot", 9, 8), 0);
    const std::size_t before = heap_bytes();
    for (std::size_t call = 0; call < kCalls; ++call) EXPECT_EQ(hako_asset_pdu_create("Robot", 9, 8), 0);
    EXPECT_LT(heap_bytes(), before + kCalls);
    return 42;
  });
}

TEST_F(CApi, UnconsumedEventHoldsUpWritesUnlessItIsPending) {
  run_manually([](hako_asset_context_t*) {
    int id = -1;
    EXPECT_EQ(hako_asset_register_data_recv_event("Robot", 1, nullptr, &id), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), ENOENT);
    EXPECT_EQ(write_number(1, 1), 0);
    EXPECT_EQ(write_number(1, 2), EIO);
    EXPECT_EQ(read_number(1), 1);
    EXPECT_EQ(hako_asset_set_data_recv_event_pending(id), 0);
    EXPECT_EQ(write_number(1, 3), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), ENOENT);
    EXPECT_EQ(hako_asset_set_data_recv_event_resume(id), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), ENOENT);
    EXPECT_EQ(hako_asset_set_data_recv_event_resume(id + 1), ENOENT);
    EXPECT_EQ(hako_asset_set_data_recv_event_pending(-1), EINVAL);
    return 42;
  });
}

TEST_F(CApi, AnEventIdThatAResetHasFreedServesItsNewChannelOnly) {
  in_child([] {
    const auto give = [](int command, State outcome) {
      return hako_trigger_event(command) == 0 && eventually([&] { return Inspector().master().state == outcome; });
    };
    ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
    ASSERT_EQ(hako_initialize_for_external(), 0);
    ASSERT_EQ(hako_asset_pdu_create("Robot", 0, 8) | hako_asset_pdu_create("Robot", 1, 8), 0);
    ASSERT_TRUE(give(HAKO_TRIGGER_EVENT_ID_START, State::kRunning));
    int old_id = -1;
    ASSERT_EQ(hako_asset_register_data_recv_event("Robot", 0, nullptr, &old_id), 0);
    ASSERT_TRUE(give(HAKO_TRIGGER_EVENT_ID_STOP, State::kStopped));
    ASSERT_TRUE(give(HAKO_TRIGGER_EVENT_ID_RESET, State::kStopped));
    EXPECT_EQ(hako_asset_set_data_recv_event_pending(old_id), ENOENT);

    ASSERT_TRUE(give(HAKO_TRIGGER_EVENT_ID_START, State::kRunning));
    int id = -1;
    ASSERT_EQ(hako_asset_register_data_recv_event("Robot", 1, nullptr, &id), 0);
    EXPECT_EQ(id, old_id);
    EXPECT_EQ(write_number(0, 1) | write_number(1, 1), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 0), ENOENT);
    EXPECT_EQ(hako_asset_set_data_recv_event_pending(id), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), ENOENT);
    EXPECT_EQ(hako_asset_set_data_recv_event_resume(id), 0);
    EXPECT_EQ(hako_asset_check_data_recv_event("Robot", 1), 0);
  });
}

TEST_F(CApi, LateAssetIsRefusedButAnExternalProcessMayReadAndWrite) {
  const Child master(serve(master_options()));
  Client client(dir, kPatience);
  client.command(Command::kStart);
  Channel channel = client.create_channel({.robot = "Robot", .logical_id = 1, .size = 8});
  put(channel, 4);
  in_child([&] {
    hako_asset_callbacks_t none{};
    EXPECT_EQ(enrol(none), EIO);
    ASSERT_EQ(hako_asset_attach_core_with_name("visitor", definitions.c_str()), 0);
    EXPECT_EQ(write_number(1, read_number(1) + 1), 0);
    EXPECT_EQ(hako_asset_usleep(1000), 0);
    EXPECT_THAT(Inspector().assets(), testing::IsEmpty());
  });
  EXPECT_EQ(get(channel), 5);
}

TEST_F(CApi, AssetRejoinsAfterItsOwnDeathAndAfterItsRegionIsReplaced) {
  std::optional<Child> master(serve(master_options()));
  const auto step_for_ever = [&] {
    hako_asset_callbacks_t callbacks{};
    if (const Client waits(dir, kPatience); enrol(callbacks) != 0) return 1;
    for (;;) hako_asset_start();
  };
  const auto steps = [&] {
    const Micros from = Client(dir).now();
    return eventually([&] { return asset_info("asset").alive && asset_info("asset").time_us > from; });
  };
  const auto start = [&] {
    ASSERT_TRUE(eventually([&] { return Client(dir, kPatience), asset_info("asset").alive; }));
    Client(dir).command(Command::kStart);
  };
  std::optional<Child> asset(step_for_ever);
  start();
  ASSERT_TRUE(steps());
  asset.emplace(step_for_ever);
  ASSERT_TRUE(eventually([&] { return asset_info("asset").alive; }));
  ASSERT_TRUE(steps());

  master.reset();
  std::filesystem::remove_all(dir);
  master.emplace(serve(master_options(Clock::kWall)));
  start();
  EXPECT_TRUE(steps());
}

TEST_F(CApi, LegacyDefinitionsAreReadWritersFirstWithRepeatsMerged) {
  const auto path = write_file(temp.path() / "legacy.json",
                               "\xef\xbb\xbf"
                               R"({"robots": [{"name": "Cart",
    "shm_pdu_readers": [{"type": "t", "org_name": "in", "channel_id": 0, "pdu_size": 8},
                        {"type": "t", "org_name": "out", "channel_id": 3, "pdu_size": 24}],
    "shm_pdu_writers": [{"type": "t", "org_name": "out", "channel_id": 3, "pdu_size": 24, "write_cycle": 1}]}]})");
  EXPECT_THAT(read_pdu_definitions(path),
              ElementsAre(FieldsAre("Cart", 3, 24, 0, "", "out"), FieldsAre("Cart", 0, 8, 0, "", "in")));
}

TEST_F(CApi, BadDefinitionsNameTheFileAndTheEntry) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"{\n\"robots\": [,]}", "line 2"},
           {"[]", "has no \"robots\""},
           {R"({"paths": [], "robots": [{"name": "r", "pdutypes_id": "x"}]})", "/robots/0/pdutypes_id is \"x\""},
           {R"({"paths": [{"id": "t", "path": "gone.json"}], "robots": []})", "gone.json"},
           {R"({"robots": [{"name": "r", "shm_pdu_writers": [{"channel_id": 0, "pdu_size": -4}]}]})",
            "bad.json#/robots/0/shm_pdu_writers/0/pdu_size must be a whole number"}}) {
    const auto path = write_file(temp.path() / "bad.json", text);
    EXPECT_THAT([&] { return read_pdu_definitions(path); }, Refuses(Errc::kInvalidArgument, words));
  }
}

TEST_F(CApi, RegisteringWithMalformedDefinitionsReturnsEioAndPrintsTheCause) {
  in_child([&] {
    hako_asset_callbacks_t callbacks{};
    ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
    for (const auto& [text, cause] : {std::pair("{", "pdus.json' as JSON"), std::pair("{}", "has no \"robots\"")}) {
      write_file(definitions, text);
      testing::internal::CaptureStderr();
      EXPECT_EQ(enrol(callbacks), EIO);
      EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(cause));
    }
    write_file(definitions, R"({"robots": []})");
    EXPECT_EQ(enrol(callbacks), 0);
  });
}

TEST_F(CApi, WholeNumbersMayHaveAPointOrAnExponent) {
  const auto path = temp.path() / "core.json";
  EXPECT_EQ(read_runtime_config(write_file(path, R"({"asset_timeout_usec": 6.0e8})")).asset_timeout, 600s);
  for (const std::string number : {"1.5", "1e30"}) {
    write_file(path, "{\"asset_timeout_usec\": " + number + "}");
    EXPECT_THAT([&] { return read_runtime_config(path); }, Refuses(Errc::kInvalidArgument, "must be a whole number"));
  }
}

TEST_F(CApi, MissingRuntimeConfigIsTolerated) {
  in_child([&] {
    setenv("HAKO_CONFIG_PATH", (temp.path() / "missing.json").c_str(), 1);
    const auto system_file = write_file(temp.path() / "core.json", R"({"asset_timeout_usec": 5})");
    EXPECT_THAT(read_runtime_config(system_file), FieldsAre(dir, std::nullopt));
    hako_asset_callbacks_t callbacks{};
    ASSERT_EQ(hako_conductor_start(1000, 1000), 0);
    EXPECT_EQ(enrol(callbacks), 0);
  });
}

TEST_F(CApi, SystemWideRuntimeConfigAppliesUnlessAMasterRunsInTheDefaultDirectory) {
  unsetenv("HAKO_RUN_DIR");
  const auto system_file =
      write_file(temp.path() / "core.json", R"({"core_mmap_path": "elsewhere", "asset_timeout_usec": 5})");
  EXPECT_THAT(read_runtime_config(system_file, dir), FieldsAre("elsewhere", 5us));
  const Master master(master_options());
  EXPECT_THAT(read_runtime_config(system_file, dir), FieldsAre(dir, 5us));
}

TEST_F(CApi, RuntimeConfigGivesTheRunDirectoryUnlessTheEnvironmentDoes) {
  const auto path =
      write_file(temp.path() / "core.json", R"({"core_mmap_path": "elsewhere", "asset_timeout_usec": 5})");
  setenv("HAKO_CONFIG_PATH", path.c_str(), 1);
  EXPECT_THAT(read_runtime_config(), FieldsAre(dir, 5us));
  unsetenv("HAKO_RUN_DIR");
  EXPECT_EQ(read_runtime_config().run_dir, "elsewhere");
}

}  // namespace
}  // namespace hako::test
