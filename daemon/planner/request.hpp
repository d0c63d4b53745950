#pragma once
#include <optional>
#include <stdexcept>

#include "daemon/control/json.hpp"
#include "daemon/planner/planner.hpp"

namespace hakofleet {
class MalformedRequest : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One request being answered.
struct Request {
  nlohmann::json fields;
  std::string_view attachment;
  uid_t user;
  Planner& planner;
  const ServiceSettings& settings;

  /// A string, a number, a whole number that is not negative, or a truth value. Throws MalformedRequest for another.
  template <class T>
  [[nodiscard]] std::optional<T> optional(const std::string& key) const {
    const auto found = fields.find(key);
    if (found == fields.end()) return std::nullopt;
    const bool fits = std::is_same_v<T, std::string> ? found->is_string()
                      : std::is_same_v<T, bool>      ? found->is_boolean()
                      : std::is_integral_v<T>        ? found->is_number_unsigned()
                                                     : found->is_number();
    if (!fits) throw MalformedRequest("the request's \"" + key + "\" is of the wrong type");
    return found->template get<T>();
  }
  template <class T>
  [[nodiscard]] T required(const std::string& key) const {
    if (auto value = optional<T>(key)) return *std::move(value);
    throw MalformedRequest("the request lacks \"" + key + "\"");
  }
  [[nodiscard]] bool flag(const std::string& key) const { return optional<bool>(key).value_or(false); }
  /// Identifies the members other than "id", in any order and notation, and the attachment.
  [[nodiscard]] std::uint64_t compute_digest() const;

  [[nodiscard]] const ktpg::Layout& layout() const { return *settings.first_plan.layout; }
  /// Those that it names. They throw ktpg::InputError if there is none such. robot() needs the planner's lock.
  [[nodiscard]] ktpg::RobotId robot() const;
  [[nodiscard]] ktpg::PlaceId place() const;
};

/// Unset if `name` is not a request of that kind.
[[nodiscard]] std::optional<nlohmann::json> answer_operation(std::string_view name, const Request& request);
[[nodiscard]] std::optional<nlohmann::json> answer_inspection(std::string_view name, const Request& request);
}  // namespace hakofleet
