#include <gmock/gmock.h>

#include <sstream>

#include "ktpg/model/error.hpp"
#include "ktpg/readers/read.hpp"
#include "ktpg/readers/trace.hpp"

namespace {
using testing::HasSubstr;

const std::string kHeader = "robot,x,y,arrive,depart,speed\n";
const std::string kClean = kHeader + "0,0,0,0,0.500000,0\n0,1,0,2.500000,,0\n2,-1.250000,3,0,,0.500000\n";

const std::string kAnnotatedHeader = "robot,x,y,arrive,depart,speed,rest,state,end\n";
/// Robot 0 is removed and added again on the same place. Robot 1 is added where robot 0 has been.
const std::string kAnnotated =
    kAnnotatedHeader +
    "0,0,0,0,5.500000,0,4,,\n0,1,0,7,9,0,2,removed,9\n0,-1000000,-1000000,9,12,0,,absent,\n"
    "0,1,0,12,,0,0,working,20\n1,-1000001,-1000000,0,15,0,,absent,\n1,0,0,15,,0,5,resting,20\n";

std::string rewritten(std::string_view text, const ktpg::Layout* layout = nullptr) {
  std::ostringstream out;
  try {
    const auto [trace, annotations] = ktpg::read_annotated_trace({"run.csv", text}, layout);
    ktpg::write_csv(trace, out, annotations);
  } catch (const ktpg::InputError& error) {
    return error.what();
  }
  return out.str();
}

TEST(TraceReader, ReadsWhatWasWritten) { EXPECT_EQ(rewritten(kClean), kClean); }

TEST(TraceReader, ReadsWhatASpreadsheetSaved) {
  for (const std::string_view text : {
           "\xEF\xBB\xBFMorning shift\r\n\r\nRobot, X, Y, Arrive, Depart, Speed\r\n0, 0, 0, 0, .5, 0\r\n,,,,,\r\n"
           "0, 1, 0, 2.5, , 0\r\n2, -1.25, 3, 0, , 0.5",
           "sep=;\nrobot;x;y;arrive;depart;speed\n0;0;0;0;0,5;0\n0;1;0;2,5;;0\n2;-1,25;3;0;;0,5\n",
           "speed\trobot\tx\ty\tarrive\tdepart\n0\t0\t1\t0\t2.5\t\n0.5\t2\t-1.25\t3\t0\t\n0\t0\t0\t0\t0\t0.5\n",
           "note,\"robot\",x,y,arrive,depart,speed\n\"a, "
           "b\",\"0\",0,0,0,0.5,0\n,0.0,1,0,2.5,\"\",0\n,2,-1.25,3,0,,5e-1\n",
       }) {
    EXPECT_EQ(rewritten(text), kClean) << text;
  }
}

TEST(TraceReader, ReadsAnnotationsAndSkipsAbsentRows) {
  EXPECT_EQ(rewritten(kAnnotated), kAnnotated);
  const auto floor = ktpg::read_layout({"floor", "1,2\n..\n"});
  const auto [trace, annotations] = ktpg::read_annotated_trace({"run.csv", kAnnotated}, floor.get());
  ASSERT_THAT(trace, testing::ElementsAre(testing::SizeIs(3), testing::SizeIs(1)));
  EXPECT_EQ(annotations[0][0].rest_s, 4);
  EXPECT_EQ(annotations[0][1].end_state, ktpg::WorkState::kRemoved);
  EXPECT_EQ(annotations[0][2].end_s, 20);
}

TEST(TraceReader, KeepsAnnotationsWithTheirRowsInAnyOrder) {
  EXPECT_EQ(rewritten("End;State;Rest;robot;x;y;arrive;depart;speed\n20;Resting;5;1;0;0;15;;0\n"
                      "20;working;0;0;1;0;12;;0\n9;REMOVED;2,0;0;1;0;7;9;0\n;;4;0;0;0;0;5,5;0\n"),
            kAnnotated);
}

TEST(TraceReader, IgnoresAStateColumnOfTheUser) {
  EXPECT_EQ(rewritten("robot,x,y,arrive,depart,speed,state\n0,0,0,0,,0,absent\n"), kHeader + "0,0,0,0,,0\n");
}

TEST(TraceReader, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Agent 0: (0,0)->\n", "run.csv: this is not a trace"},
      {"robot,x,y,arrive,depart,speed\r0,0,0,0,,0\r", "run.csv:1: its lines end in CR alone"},
      {kHeader, "run.csv: the trace has no rows"},
      {kHeader + "0,0,0,0,1,0\n0,1,0,2", "run.csv:3: the row has 4 cells and the header 6; was the file cut short?"},
      {kHeader + "0,0,0,0,0,5,1\n", "run.csv:2: the row has 7 cells"},
      {kHeader + "0,0,nan,0,,0\n", "in the column 'y', not \"nan\""},
      {kHeader + "100000,0,0,0,,0\n", "from 0 to 99999 in the column 'robot'"},
      {kHeader + "0.5,0,0,0,,0\n", "a whole number"},
      {kHeader + "0,0,0,2,1,0\n", "run.csv:2: robot 0 departs at 1 s, before it arrives at 2 s"},
      {kHeader + "0,0,0,0,,0\n0,1,0,2,,0\n", "run.csv:3: robot 0 arrives at 2 s, and has not left (0, 0)"},
      {kHeader + "0,0,0,0,0,0\n0,0,0,0,0,0\n", "run.csv:3: robot 0 arrives at 0 s, and has not left (0, 0)"},
      {"robot,x,y,arrive,depart,speed,rest,state\n", "run.csv:1: the columns rest, state and end belong together"},
      {kAnnotatedHeader + "0,0,0,0,,0,1\n", "run.csv:2: the row has 7 cells and the header 9"},
      {kAnnotatedHeader + "0,0,0,0,,0,-1,,\n", "in the column 'rest', not \"-1\""},
      {kAnnotatedHeader + "0,0,0,0,,0,,asleep,\n", "in the column 'state', not \"asleep\""},
      {kAnnotatedHeader + "0,0,0,0,,0,,removed,\n", "needs the time of the removal"},
      {kAnnotatedHeader + "0,0,0,0,,0,,,9\n", "a time in the column 'end' needs a state"},
      {kAnnotatedHeader + "0,0,0,5,,0,,working,4\n", "end at 4 s is before its arrival at 5 s"},
      {kAnnotatedHeader + "0,0,0,0,,0,,removed,9\n0,1,0,8,,0,,,\n", "run.csv:3: robot 0 arrives at 8 s, and has not"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(rewritten(text), HasSubstr(message));
  const auto floor = ktpg::read_layout({"floor", "1,2\n..\n"});
  EXPECT_THAT(rewritten(kClean, floor.get()), HasSubstr("run.csv:4: the layout has no place at (-1.25, 3)"));
}

TEST(TraceReader, FindsEveryPlaceAgainAfterRounding) {
  ktpg::LayoutData data;
  ktpg::Trace trace(1);
  for (ktpg::PlaceId place = 0; place < 2000; ++place) {
    // These straddle the points at which both roundings tip over.
    const double metres = (place - 1000.0) * 0.001 + 0.0000495 + (place % 3 - 1.0) * 1e-9;
    data.positions.push_back({metres, -metres});
    trace[0].push_back({.position = data.positions.back(), .arrive_s = 1.0 * place, .depart_s = 1.0 * place});
  }
  const ktpg::Layout layout(data);
  std::ostringstream out;
  ktpg::write_csv(trace, out);
  const ktpg::Trace read = ktpg::read_trace({"run.csv", out.str()}, &layout);
  ASSERT_EQ(read.at(0).size(), 2000U);
  for (ktpg::PlaceId place = 0; place < 2000; ++place) ASSERT_EQ(read[0][place].place, place);
}
}  // namespace
