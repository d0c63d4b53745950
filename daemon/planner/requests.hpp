#pragma once
#include "daemon/control/server.hpp"
#include "daemon/planner/planner.hpp"

namespace hakofleet {
/// Answers the control socket. The planner is locked only to copy facts out or to make a change: reading a plan and
/// writing JSON never hold up a command.
class Requests final : public control::Responder {
 public:
  Requests(Planner& planner, const ServiceSettings& settings) : planner_(planner), settings_(settings) {}

  std::size_t attachment_bytes(std::string_view request) override;
  std::string answer(std::string_view line, std::string_view attachment, uid_t user) override;
  std::string error(std::string_view kind, std::string_view message) override;

 private:
  Planner& planner_;
  const ServiceSettings& settings_;
  std::string layout_reply_;
};
}  // namespace hakofleet
