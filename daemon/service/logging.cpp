#include "daemon/service/logging.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "agents/log_line.hpp"
#include "hako/client.hpp"

namespace hakofleet {
namespace {
/// Both destinations add the time and the level by themselves, so the bare text is handed on.
class TextSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  using Writer = std::function<void(hako::LogLevel, std::string_view)>;
  TextSink(spdlog::level::level_enum least, Writer writer) : writer_(std::move(writer)) { set_level(least); }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const int level = std::clamp(message.level, spdlog::level::debug, spdlog::level::err) - spdlog::level::debug;
    writer_(static_cast<hako::LogLevel>(level), {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}

  Writer writer_;
};
}  // namespace

void start_logging(const std::string& level) {
  const spdlog::level::level_enum least = spdlog::level::from_str(level);
  auto sink = std::make_shared<TextSink>(least, [](hako::LogLevel severity, std::string_view text) {
    constexpr std::array kPriorities{kDebugPriority, kInfoPriority, kWarningPriority, kErrorPriority};
    log_line(kPriorities[static_cast<std::size_t>(severity)], text);
  });
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("", std::move(sink)));
  spdlog::set_level(std::min(least, spdlog::level::info));
}

RegionLogging::RegionLogging(hako::Client& region) {
  spdlog::default_logger()->sinks().push_back(std::make_shared<TextSink>(
      spdlog::level::info, [&region](hako::LogLevel level, std::string_view text) { region.log(level, text); }));
}

RegionLogging::~RegionLogging() { spdlog::default_logger()->sinks().pop_back(); }
}  // namespace hakofleet
