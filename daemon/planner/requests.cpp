#include "daemon/planner/requests.hpp"

#include <spdlog/spdlog.h>

#include <map>

#include "daemon/control/protocol.hpp"
#include "daemon/planner/request.hpp"
#include "ktpg/model/error.hpp"

namespace hakofleet {
using nlohmann::json;
namespace {
/// Throws MalformedRequest unless `line` is a JSON object that names each member once.
json parse_request(std::string_view line) {
  std::size_t member_count = 0;
  const auto count_members = [&](int depth, json::parse_event_t event, const json&) {
    if (depth == 1 && event == json::parse_event_t::key) ++member_count;
    return true;
  };
  json fields = json::parse(line, count_members, false);
  if (!fields.is_object()) throw MalformedRequest("the request is not a JSON object on one line");
  if (member_count != fields.size()) throw MalformedRequest("the request has a member twice");
  return fields;
}

/// A member that was ignored would make the request do something other than its sender meant.
void validate_members(const std::string& name, const json& fields) {
  static const std::map<std::string_view, std::vector<std::string_view>> kMembers{
      {"submit", {"bytes", "name", "axes", "heading_deg"}},
      {"goto", {"robot", "place", "dwell_s"}},
      {"hold", {"robot", "all"}},
      {"resume", {"robot", "all"}},
      {"cancel", {"robot", "all"}},
      {"block", {"place"}},
      {"unblock", {"place"}},
      {"add", {"robot", "place", "heading_deg", "type"}},
      {"remove", {"robot"}},
      {"task", {"task"}},
      {"summary", {}},
      {"status", {"robot", "estimates", "routes"}},
      {"why", {"robot"}},
      {"layout", {}},
      {"history", {"from_s", "to_s", "page"}}};
  const auto entry = kMembers.find(name);
  if (entry == kMembers.end()) throw MalformedRequest(fmt::format("there is no request '{}'", name));
  std::vector<std::string_view> members = entry->second;
  members.insert(members.begin(), {"request", "id"});
  for (const auto& [key, value] : fields.items()) {
    if (std::ranges::find(members, key) == members.end()) {
      throw MalformedRequest(
          fmt::format("the request '{}' has no member {:?}; its members are: {}", name, key, fmt::join(members, ", ")));
    }
    // This also bounds the recursion of json::dump() and of copies.
    if (value.is_structured()) throw MalformedRequest("the request's \"" + key + "\" is of the wrong type");
  }
}
}  // namespace

std::uint64_t Request::compute_digest() const {
  json content{{"attachment", checksum(attachment.data(), attachment.size())}};
  for (const auto& [key, value] : fields.items()) {
    if (key != "id") content[key] = value.is_number() ? json(value.get<double>()) : value;
  }
  const std::string text = content.dump();
  return checksum(text.data(), text.size());
}

ktpg::RobotId Request::robot() const {
  const auto name = required<std::string>("robot");
  if (const auto found = planner.fleet().coordinator().find_robot(name)) return *found;
  throw ktpg::InputError(fmt::format("there is no robot named '{}'; 'hako-fleet status' lists them", name));
}

ktpg::PlaceId Request::place() const {
  const auto name = required<std::string>("place");
  if (const auto found = layout().find_place(name)) return *found;
  throw ktpg::InputError(fmt::format("'{}' is not a free place of the layout{}", name,
                                     layout().data().grid ? "; give a cell as COLUMN,ROW" : ""));
}

std::size_t Requests::attachment_bytes(std::string_view request) {
  const json fields = json::parse(request, nullptr, false);
  const auto bytes = fields.find("bytes");
  return bytes != fields.end() && bytes->is_number_unsigned() ? bytes->get<std::size_t>() : 0;
}

std::string Requests::error(std::string_view kind, std::string_view message) {
  return control::to_line({{"error", {{"kind", kind}, {"message", message}}}});
}

std::string Requests::answer(std::string_view line, std::string_view attachment, uid_t user) {
  try {
    const Request request{parse_request(line), attachment, user, planner_, settings_};
    const auto name = request.required<std::string>("request");
    validate_members(name, request.fields);
    if (name == "layout") {
      if (layout_reply_.empty()) layout_reply_ = control::to_line(control::layout_to_json(request.layout().data()));
      return layout_reply_;
    }
    if (const auto reply = answer_inspection(name, request)) return control::to_line(*reply);
    return control::to_line(answer_operation(name, request).value());
  } catch (const MalformedRequest& malformed) {
    return error(control::kProtocol, malformed.what());
  } catch (const ktpg::InputError& refusal) {
    return error(control::kRefused, refusal.what());
  } catch (const StorageError& failure) {
    return error(control::kStorage, failure.what());
  } catch (const std::exception& fault) {
    spdlog::error("a request failed: {}", fault.what());
    return error(control::kInternal, fault.what());
  }
}
}  // namespace hakofleet
