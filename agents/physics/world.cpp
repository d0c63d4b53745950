#include "agents/physics/world.hpp"

#include <fmt/core.h>
#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "agents/log_line.hpp"

namespace hakofleet::physics {
namespace {
/// A body's joints, in the model's order.
enum Joint : std::size_t { kX, kY, kZ, kYaw, kLeftWheel, kRightWheel, kJoints };
constexpr int kGeomsPerBody = 3;  ///< After the floor: the hull, then the wheels.
constexpr double kHalfTrackShare = 0.8;

// The hulls are spheres at one height, which touch exactly where discs would, and pass through the floor.
// The wheels meet only the floor.
constexpr const char* kBodyXml = R"(<body pos="0 0 {wheel}">
<joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint type="slide" axis="0 0 1"/>
<joint axis="0 0 1"/>
<inertial pos="0 0 0" mass="{mass}" diaginertia="{inertia} {inertia} {inertia}"/>
<geom size="{radius}" contype="2" conaffinity="2" condim="1"/>
<body pos="0 {track} 0"><joint name="l{index}" class="wheel"/><geom class="wheel"/></body>
<body pos="0 -{track} 0"><joint name="r{index}" class="wheel"/><geom class="wheel"/></body>
</body>)";

constexpr const char* kWorldXml = R"(<mujoco>
<option timestep="{tick}" solver="CG" jacobian="sparse" tolerance="1e-6"/>
<size nconmax="{contacts}" njmax="{rows}"/>
<default>
<geom friction="{friction} 0 0"/>
<velocity kv="{gain}" ctrllimited="true" ctrlrange="-{speed} {speed}" forcelimited="true" forcerange="-{torque} {torque}"/>
<default class="wheel">
<joint axis="0 1 0" armature="{rotor}"/><geom size="{wheel}" mass="{wheel_mass}" contype="1" conaffinity="0"/>
</default>
</default>
<worldbody><geom type="plane" size="0 0 1" contype="0" conaffinity="1"/>{bodies}</worldbody>
<actuator>{motors}</actuator>
</mujoco>)";

std::string world_xml(const PhysicsConfig& config, std::span<const World::Body> bodies) {
  using fmt::arg;
  const double wheel_mass_kg = 0.02 * config.mass_kg;
  const double hull_mass_kg = config.mass_kg - 2 * wheel_mass_kg;
  std::string body_xml;
  std::string motor_xml;
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    const double radius_m = bodies[index].radius_m;
    body_xml += fmt::format(fmt::runtime(kBodyXml), arg("index", index), arg("wheel", config.wheel_radius_m),
                            arg("mass", hull_mass_kg), arg("inertia", hull_mass_kg * radius_m * radius_m / 2),
                            arg("radius", radius_m), arg("track", kHalfTrackShare * radius_m));
    motor_xml += fmt::format(R"(<velocity joint="l{0}"/><velocity joint="r{0}"/>)", index);
  }
  // The geared rotor adds a third to the inertia that a motor feels, which keeps its loop stable when the wheel spins.
  const double load_kgm2 = config.mass_kg / 2 * config.wheel_radius_m * config.wheel_radius_m;
  const double rotor_kgm2 = load_kgm2 / 3;
  // Two wheels of four constraint rows each, and at most three touching pairs of discs for each disc.
  return fmt::format(fmt::runtime(kWorldXml), arg("tick", kTickSeconds), arg("contacts", 5 * bodies.size() + 8),
                     arg("rows", 11 * bodies.size() + 8), arg("friction", config.wheel_friction),
                     arg("gain", (load_kgm2 + rotor_kgm2) / kServoLagSeconds),
                     arg("speed", config.wheel_speed_mps / config.wheel_radius_m),
                     arg("torque", config.motor_torque_nm), arg("rotor", rotor_kgm2),
                     arg("wheel", config.wheel_radius_m), arg("wheel_mass", wheel_mass_kg), arg("bodies", body_xml),
                     arg("motors", motor_xml));
}

mjModel* compile(const std::string& xml) {
  // By default MuJoCo writes a log file into the working directory, and waits for a key after an error.
  mju_user_warning = [](const char* text) { log_line(kWarningPriority, fmt::format("MuJoCo: {}", text)); };
  mju_user_error = [](const char* text) {
    log_line(kErrorPriority, fmt::format("MuJoCo: {}", text));
    std::_Exit(EXIT_FAILURE);
  };
  constexpr const char* kFile = "world.xml";
  const auto files = std::make_unique<mjVFS>();
  mj_defaultVFS(files.get());
  mj_makeEmptyFileVFS(files.get(), kFile, static_cast<int>(xml.size()));
  std::ranges::copy(xml, static_cast<char*>(files->filedata[0]));
  std::array<char, 500> error{};
  mjModel* const model = mj_loadXML(kFile, files.get(), error.data(), error.size());
  mj_deleteVFS(files.get());
  mj_freeLastXML();
  if (model == nullptr) throw std::runtime_error(fmt::format("MuJoCo refuses the robots: {}", error.data()));
  return model;
}
}  // namespace

World::World(const PhysicsConfig& config, std::span<const Body> bodies, const World* before)
    : wheel_radius_m_(config.wheel_radius_m),
      model_(compile(world_xml(config, bodies)), mj_deleteModel),
      data_(mj_makeData(model_.get()), mj_deleteData) {
  for (const Body& body : bodies) {
    const std::size_t first = radii_m_.size() * kJoints;
    radii_m_.push_back(body.radius_m);
    if (body.former) {
      std::copy_n(before->data_->qpos + *body.former * kJoints, kJoints, data_->qpos + first);
      std::copy_n(before->data_->qvel + *body.former * kJoints, kJoints, data_->qvel + first);
    } else {
      data_->qpos[first + kX] = body.start.position.x;
      data_->qpos[first + kY] = body.start.position.y;
      data_->qpos[first + kYaw] = body.start.heading_rad;
    }
  }
}

void World::drive(std::size_t body, Twist twist) {
  const double difference_mps = twist.turn_radps * kHalfTrackShare * radii_m_[body];
  data_->ctrl[2 * body] = (twist.speed_mps - difference_mps) / wheel_radius_m_;
  data_->ctrl[2 * body + 1] = (twist.speed_mps + difference_mps) / wheel_radius_m_;
}

void World::halt(std::size_t body) { std::fill_n(data_->qvel + body * kJoints, kJoints, 0); }

void World::face(std::size_t body, double heading_rad) { data_->qpos[body * kJoints + kYaw] = heading_rad; }

void World::step() {
  mj_step(model_.get(), data_.get());
  // MuJoCo carries on after a warning, with contacts left out or with every body back at the origin.
  if (std::ranges::any_of(data_->warning, [](const mjWarningStat& warning) { return warning.number != 0; })) {
    throw std::runtime_error("the simulation has broken down; check the values under [physics]");
  }
}

BodyPose World::pose(std::size_t body) const {
  const mjtNum* const place = data_->qpos + body * kJoints;
  const mjtNum* const speed = data_->qvel + body * kJoints;
  return {{place[kX], place[kY]}, place[kYaw], dot({speed[kX], speed[kY]}, ktpg::direction_of(place[kYaw]))};
}

std::vector<std::pair<std::size_t, std::size_t>> World::touching() const {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (const mjContact& contact : std::span(data_->contact, static_cast<std::size_t>(data_->ncon))) {
    const auto [first, second] = std::minmax(contact.geom1, contact.geom2);
    if (first != 0) pairs.emplace_back(first / kGeomsPerBody, second / kGeomsPerBody);
  }
  std::ranges::sort(pairs);
  return pairs;
}

double World::least_clearance_m() const {
  const auto position = [&](std::size_t body) {
    return ktpg::Point{data_->qpos[body * kJoints + kX], data_->qpos[body * kJoints + kY]};
  };
  double least_m = ktpg::kInfinity;
  for (std::size_t a = 0; a < radii_m_.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      least_m = std::min(least_m, distance(position(a), position(b)) - radii_m_[a] - radii_m_[b]);
    }
  }
  return least_m;
}
}  // namespace hakofleet::physics
