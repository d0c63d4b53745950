#include <fmt/core.h>

#include <charconv>

#include "daemon/config/values.hpp"
#include "tools/common/command_line.hpp"
#include "tools/viewer/live/authenticator.hpp"
#include "tools/viewer/live/http_server.hpp"
#include "tools/viewer/live/metrics.hpp"
#include "tools/viewer/live/onlooker.hpp"
#include "tools/viewer/page/pages.hpp"

namespace hakofleet::viewer {
namespace {
Reply metrics(const Onlooker& fleet) {
  constexpr std::string_view kType = "text/plain; version=0.0.4; charset=utf-8";
  try {
    return {.type = kType, .body = prometheus_text(fleet.summary())};
  } catch (const std::runtime_error&) {
    return {.type = kType, .body = prometheus_text(nullptr)};
  }
}

std::optional<std::string> data_at(std::string_view path, Onlooker& fleet) {
  constexpr std::string_view kRobots = "/robots/";
  if (path == "/floor") return fleet.floor();
  if (path == "/frame") return fleet.frame();
  if (!path.starts_with(kRobots)) return std::nullopt;
  std::size_t id = SIZE_MAX;
  const bool is_number = std::from_chars(path.begin() + kRobots.size(), path.end(), id).ptr == path.end();
  return is_number ? fleet.robot(id) : std::nullopt;
}

Reply respond(const Request& request, Onlooker& fleet, const std::optional<Authenticator>& authenticator) {
  const std::string_view path = request.path;
  // These two need no token: the page is constant, and the metrics are totals.
  if (path == "/") return {.type = "text/html; charset=utf-8", .body = std::string(kLivePage)};
  if (path == "/metrics") return metrics(fleet);
  if (authenticator && !authenticator->is_valid_token(request.bearer_token)) {
    return {.status = 401,
            .body =
                "the token is missing or wrong; open the whole address that 'hako-fleet view' printed, or send "
                "the header 'Authorization: Bearer TOKEN'\n"};
  }
  try {
    if (auto data = data_at(path, fleet)) return {.type = "application/json", .body = std::move(*data)};
  } catch (const std::runtime_error& error) {
    return {.status = 503, .body = std::string(error.what()) + '\n'};
  }
  return {.status = 404, .body = "there is no such page; try / or /metrics\n"};
}

int view(const std::filesystem::path& run_dir, const HttpOptions& options, bool requires_token) {
  Onlooker fleet(run_dir);
  std::optional<Authenticator> authenticator;
  if (requires_token) authenticator.emplace(run_dir);
  const auto announce = [&](const std::string& url, bool is_loopback) {
    // A browser sends a fragment to no server, not even as a Referer. A cookie would go to every port of the host.
    fmt::print("{}{}\n", url, authenticator ? "#token=" + authenticator->get_token() : "");
    std::fflush(stdout);
    if (!authenticator) {
      fmt::print(stderr, "warning: with --no-token, whoever can reach this address sees the fleet\n");
    } else if (!is_loopback) {
      fmt::print(stderr, "warning: there is no TLS; the token and the fleet's data cross the network unencrypted\n");
    }
    try {
      std::ignore = fleet.summary();
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "waiting for the fleet: {}\n", error.what());
    }
  };
  const auto handle_request = [&](const Request& request) { return respond(request, fleet, authenticator); };
  const auto publish_token = [&] {
    if (authenticator) authenticator->publish_token();
  };
  serve_http(options, {.on_listening = announce, .on_request = handle_request, .on_tick = publish_token});
  return kExitSuccess;
}
}  // namespace
}  // namespace hakofleet::viewer

int main(int argc, char** argv) {
  using namespace hakofleet;
  viewer::HttpOptions options;
  std::string run_dir;
  bool is_token_disabled = false;
  Program program("hako-fleet view",
                  "Shows the live floor in a browser, at the address that it prints, which includes an access token, "
                  "and serves Prometheus metrics at /metrics. It changes nothing.",
                  "hako-fleet run examples/warehouse/plan.txt --clock wall --stay --run-dir /tmp/fleet &\n"
                  "hako-fleet view --run-dir /tmp/fleet");
  program.option("--run-dir", "DIR", "The service's [$HAKO_RUN_DIR, or /run/hakofleet]", run_dir);
  program.option("--listen", "ADDRESS", fmt::format("An IP address of this machine [{}]", options.address),
                 options.address);
  program.option("--port", "N", fmt::format("0 takes any free one [{}]", options.port), [&](std::string_view text) {
    options.port = static_cast<std::uint16_t>(parse_count(text, UINT16_MAX));
  });
  program.option("--allow-host", "NAME", "A host name under which the viewer may be opened; repeatable", options.hosts);
  program.flag("--no-token", "Let everyone who can reach the port read the fleet", is_token_disabled);
  program.action([&] {
    return viewer::view(run_dir.empty() ? hako::default_run_dir() : std::filesystem::path(run_dir), options,
                        !is_token_disabled);
  });
  return program.run(argc, argv);
}
