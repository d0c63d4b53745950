#pragma once
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string_view>

#include "ktpg/model/layout.hpp"

// docs/control-socket.md lists the requests:
//
//   const control::Client fleet({.run_dir = hako::default_run_dir()});
//   const nlohmann::json status = fleet.call({{"request", "status"}, {"routes", true}});
namespace hakofleet::control {
/// No service listens, or it did not answer in time.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ClientOptions {
  std::filesystem::path run_dir;
  std::chrono::milliseconds absence{1000};    ///< How long to wait for a service to appear.
  std::chrono::milliseconds timeout{60'000};  ///< How long to wait for an answer, once one has the request.
  std::function<void()> while_waiting;        ///< Called every few milliseconds. It may throw.
};

/// Each call makes its own connection, so a Client may be shared by threads and outlives restarts of the service.
class Client {
 public:
  explicit Client(ClientOptions options) : options_(std::move(options)) {}

  /// If the service dies before it answers, the request is repeated, and still takes effect only once.
  /// Throws ktpg::InputError if the fleet refuses it, and std::runtime_error for any other failure.
  nlohmann::json call(nlohmann::json request, std::string_view attachment = {}) const;
  /// The floor that every place id refers to. For one journal only its constraints can change.
  [[nodiscard]] std::shared_ptr<const ktpg::Layout> layout() const;

 private:
  ClientOptions options_;
};
}  // namespace hakofleet::control
