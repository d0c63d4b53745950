#include "program.hpp"

namespace hako::test {
namespace {
using Examples = RegionTest;

TEST_F(Examples, TankSettlesAtItsTarget) {
  const std::string pdus = HAKOFLEET_SOURCE_DIR "/examples/hako/tank.json";
  Program plant(dir, {"hako-example-tank", "plant", pdus});
  Client client(dir, kPatience);
  Program controller(dir, {"hako-example-tank", "controller", pdus});
  ASSERT_TRUE(eventually([&] { return Inspector(dir).assets().size() == 2; }));
  client.command(Command::kStart);
  EXPECT_THAT(plant.finish(), Prints(testing::EndsWith("10.0 s: level 2.00 m\n")));
  EXPECT_THAT(controller.finish(), Prints(""));
}

TEST_F(Examples, RelayAnswersEachReportAtItsInstant) {
  EXPECT_THAT(Program(dir, {"hako-example-relay"}).finish(),
              Prints("1 h: reported 1, answered 10\n2 h: reported 2, answered 20\n3 h: reported 3, answered 30\n"));
}

}  // namespace
}  // namespace hako::test
