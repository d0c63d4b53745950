// What holds for every format.
#include <sys/mman.h>
#include <unistd.h>

#include "ktpg/model/random.hpp"
#include "samples.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace ktpg::samples {
namespace {
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::array kPlans{"arrows.txt", "timed.txt", "lacam.txt", "visualizer.txt", "schedule.yaml", "plan.json"};
constexpr std::array kFiles{"arrows.txt", "timed.txt", "lacam.txt",  "visualizer.txt", "schedule.yaml",
                            "plan.json",  "floor.map", "floor.scen", "floor.lif.json"};

/// What a sample, or a changed copy of it, is read as.
std::string meaning(std::string_view name, std::string_view text) {
  if (!name.starts_with("floor.")) return spell(plan_of(text, {.layout = floor()}));
  std::ostringstream out;
  if (name == "floor.scen") {
    for (const Errand& errand : read_scenario({"in", text}, *floor())) out << errand.start << '>' << errand.goal << ' ';
    return out.str();
  }
  const auto layout = layout_of(text);
  for (const Lane& lane : layout->lanes()) {
    out << layout->place_name(lane.from) << '>' << layout->place_name(lane.to) << '@' << lane.max_speed_mps << ' ';
  }
  return out.str();
}

TEST(Files, EveryPlanFormatGivesTheSamePlan) {
  for (const char* name : kPlans) EXPECT_EQ(meaning(name, text_of(name)), kPlan) << name;
}

TEST(Files, TheWayAFileWasSavedChangesNothing) {
  for (const char* name : kFiles) {
    const std::string clean = text_of(name);
    for (const std::string& variant : {
             replaced(clean, "\n", "\r\n"),
             "\xEF\xBB\xBF" + clean,
             "\n\n" + replaced(clean, "\n", "\n \n"),
             "  " + replaced(clean, "\n", " \t\n  "),
             "# Agent 9: (9,9)->\n" + replaced(clean, "\n", "\n# checked\n"),
             "Agent paths, hall 2 (night shift)\n2027\n=====\n" + clean,
             "Agents: 2\n" + clean,
             clean.substr(0, clean.size() - 1),
         }) {
      std::string read;
      EXPECT_EQ(refusal([&] { read = meaning(name, variant); }), "accepted") << variant;
      EXPECT_EQ(read, meaning(name, clean)) << variant;
    }
  }
}

TEST(Files, SpacesMayStandBetweenTokens) {
  EXPECT_EQ(spell(plan_of("agent 0 : ( 0 , 0 ) -> (0, 1) ->(0,1)->(0,2) # home\nAgent 1:\t(2,3)->(2,2)\n")), kPlan);
  EXPECT_EQ(spell(plan_of(replaced(replaced(text_of("lacam.txt"), ",", " , "), "=", " = "))), kPlan);
}

TEST(Files, AFormatThatKnowsItsLengthIsRefusedWhereverItIsCut) {
  for (const char* name : {"lacam.txt", "plan.json", "floor.map", "floor.lif.json"}) {
    const std::string whole = text_of(name);
    // The last two bytes may be a comma and a newline, which nothing needs.
    for (std::size_t length = 0; length + 2 < whole.size(); ++length) {
      EXPECT_THAT(refusal([&] { meaning(name, whole.substr(0, length)); }), StartsWith("in:")) << name << length;
    }
  }
}

TEST(Files, OtherFormatsAreRefusedByName) {
  using namespace std::string_view_literals;
  for (const auto& [text, name] : std::vector<std::pair<std::string_view, std::string>>{
           {R"({"actionModel": "MAPF_T", "actualPaths": ["F,R"]})", "League of Robot Runners"},
           {"agents,lower_cost,lower_date,solution_cost,solution_date,path\n", "MAPF Tracker"},
           {"1\n12,-1,0;13,-1,1;\n", "RHCR"},
           {"<?xml version=\"1.0\"?>\n<root><log/></root>", "Continuous-CBS"},
           {"<?xml version=\"1.0\"?>\n<model version=\"7.0.0\">", "openTCS"},
           {"building_name: yard\nlevels:\n", "Open-RMF"},
           {"map:\n  dimensions: [3, 3]\n", "libMultiRobotPlanning input"},
           {"\x1F\x8B\x08\0"sv, "gzip"},
           {"\xFF\xFE"
            "A\0"sv,
            "UTF-16"},
           {"Agent 0: (0,0)->\rAgent 1: (1,1)->\r", "carriage return alone"},
           {R"({"robots": []})", "neither a plan"},
           {"\n# nothing\n", "empty"},
           {"\nDear all\x1B[2J\n", R"(in:2: unknown format, starting "Dear all\x1b[2J")"},
       }) {
    EXPECT_THAT(plan_refusal(text), HasSubstr(name));
  }
}

TEST(Files, AFileInTheWrongRoleIsNamed) {
  EXPECT_EQ(plan_refusal(text_of("floor.map")), "in: this is a MovingAI map, where a plan is expected");
  EXPECT_THAT(plan_refusal(text_of("floor.lif.json")), HasSubstr("this is a VDMA LIF layout"));
  EXPECT_THAT(layout_refusal(text_of("floor.scen")), HasSubstr("this is a MovingAI scenario"));
  EXPECT_THAT(refusal([] { (void)read_plan({HAKOFLEET_SOURCE_DIR "/absent"}); }), HasSubstr("absent: cannot open it"));
  EXPECT_THAT(refusal([] { (void)read_plan({HAKOFLEET_SOURCE_DIR}); }), HasSubstr("Is a directory"));
}

TEST(Limits, TheMostRobotsAreReadAndOneMoreIsRefused) {
  std::string text = "0:";
  for (std::size_t robot = 0; robot < kMaxRobots; ++robot) text += "(0,0),";
  EXPECT_EQ(plan_of(text).robots.size(), kMaxRobots);
  EXPECT_THAT(plan_refusal(text + "(0,0),"), HasSubstr("limit of 100000 robots"));
}

TEST(Limits, OversizedInputIsRefused) {
  const int file = ::memfd_create("plan", 0);
  ASSERT_EQ(::ftruncate(file, kMaxFileBytes + 1), 0);
  EXPECT_THAT(refusal([&] { (void)read_plan({"/proc/self/fd/" + std::to_string(file)}); }),
              HasSubstr("limit of 1000 MB"));
  ::close(file);
  EXPECT_THAT(plan_refusal("Agent 0:" + std::string(kMaxLineBytes, ' ')), StartsWith("in:1: the line is longer"));
  EXPECT_THAT(plan_refusal("{\"a\":" + std::string(100'000, '[')), HasSubstr("nests deeper"));
  EXPECT_THAT(plan_refusal("cost: 1\na: " + std::string(100'000, '[')), HasSubstr("nests deeper"));
}

TEST(Files, DamagedSamplesAreReadOrRefusedAndNothingElse) {
  Random random(1, 0);
  std::vector<std::string> names(kFiles.begin(), kFiles.end());
  names.emplace_back("trace.csv");
  for (const std::string& name : names) {
    const std::string whole = text_of(name);
    for (int round = 0; round < 150; ++round) {
      std::string text = whole;
      text.replace(random.below(text.size()), random.below(4),
                   whole.substr(random.below(whole.size()), random.below(9)));
      EXPECT_NO_THROW(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size())) << text;
    }
  }
}
}  // namespace
}  // namespace ktpg::samples
