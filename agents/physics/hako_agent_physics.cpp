// The agent of a robot whose body and controller are in hako-plant. It only carries messages.
#include <fcntl.h>

#include <utility>

#include "agents/physics/link.hpp"
#include "agents/posix.hpp"
#include "hako/asset.hpp"

namespace hakofleet::physics {
namespace {
/// The file holds the last BodyPdu of a robot that has left its start.
FileDescriptor open_state_file(const std::filesystem::path& state_dir, ktpg::RobotId robot) {
  const std::filesystem::path path = state_dir / "robots" / (std::to_string(robot) + ".physics");
  std::filesystem::create_directories(path.parent_path());
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640));
  if (!file) throw_errno("cannot open '" + path.string() + "'");
  return file;
}

class PlantDriver final : public Driver {
 public:
  PlantDriver(const Assignment& assignment, const Host& host)
      : robot_(assignment.name),
        file_(open_state_file(host.state_dir, assignment.robot)),
        order_{.seal = {.enrolment = assignment.enrolment}} {}

  void attach(hako::Asset* asset) override {
    link_.reset();
    if (asset == nullptr) return;
    publish_stored_body(*asset);  // First, because the plant links a robot as soon as its order channel exists.
    link_ = {asset->create_channel(OrderPdu::channel(robot_)), asset->create_channel(BodyPdu::channel(robot_))};
    asset->watch(link_->bodies);
    asset->create_channel(knock_channel()).write(std::array{std::byte{1}});
  }

  void advance(ktpg::Micros now) override {
    now_ = now;
    BodyPdu body;
    if (link_ && receive(link_->bodies, body) && body.seal.enrolment == order_.seal.enrolment) body_ = body;
  }

  void apply(const ktpg::Command& command) override {
    order_.command = command;
    if (link_) send(link_->orders, order_);
  }

  std::optional<ktpg::Report> take_report() override {
    if (std::exchange(reports_taken_, body_.reports) == body_.reports) return std::nullopt;
    if (body_.arrival_count > 1) store_body();
    return body_.report;
  }

  bool take_arrivals(std::vector<Arrival>& arrivals) override {
    const std::uint64_t kept = std::min<std::uint64_t>(body_.arrival_count, body_.arrivals.size());
    for (auto n = std::max(arrivals_taken_, body_.arrival_count - kept); n < body_.arrival_count; ++n) {
      arrivals.push_back(body_.arrivals[n % body_.arrivals.size()]);
    }
    arrivals_taken_ = body_.arrival_count;
    return true;
  }

  /// The planner takes a fleet for finished when no agent is due, so this one stays due for as long as its robot is.
  [[nodiscard]] ktpg::Micros next_due() const override {
    const bool unseen =
        std::pair(body_.generation, body_.sequence) < std::pair(order_.command.generation, order_.command.sequence);
    return body_.reports != 0 && (body_.busy != 0 || unseen) ? now_ + 1'000'000 : ktpg::kNever;
  }

 private:
  struct Link {
    hako::Channel orders;
    hako::Channel bodies;
  };

  void store_body() const {
    const ssize_t byte_count = ::pwrite(file_.get(), &body_, sizeof body_, 0);
    if (byte_count != sizeof body_) throw_errno("cannot write the robot's file in the state directory");
  }

  /// Tells a new plant in a new region that the robot had a body, so that it does not put another on the start.
  void publish_stored_body(hako::Asset& asset) const {
    BodyPdu body;
    const ssize_t byte_count = ::pread(file_.get(), &body, sizeof body, 0);
    if (byte_count != sizeof body || !is_sound(body)) return;
    hako::Channel channel = asset.create_channel(BodyPdu::get_stored_channel(robot_));
    send(channel, body);
  }

  std::string robot_;
  FileDescriptor file_;
  std::optional<Link> link_;
  OrderPdu order_;
  BodyPdu body_;
  std::uint64_t reports_taken_ = 0;
  std::uint64_t arrivals_taken_ = 0;
  ktpg::Micros now_ = 0;
};
}  // namespace
}  // namespace hakofleet::physics

int main(int argc, char** argv) {
  return hakofleet::run_agent(argc, argv, hakofleet::kPhysicsDriver, [](const auto& robot, auto& host, ktpg::Micros) {
    return std::make_unique<hakofleet::physics::PlantDriver>(robot, host);
  });
}
