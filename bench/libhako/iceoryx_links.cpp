#include "iceoryx_links.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/popo/wait_set.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <optional>

#include "links.hpp"

namespace hako::bench {
namespace {

enum class Mode { kCopy, kLoan, kWaitSet };

iox::capro::ServiceDescription topic(const std::string& name, int side) {
  iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                           iox::log::LogLevelOutput::kHideLogLevel);
  const auto text = [](const std::string& words) {
    return iox::capro::IdString_t(iox::cxx::TruncateToCapacity, words);
  };
  iox::runtime::PoshRuntime::initRuntime(text("bench_pdu_" + std::to_string(getpid())));
  return {text("bench_pdu"), text(name), text(std::to_string(side))};
}

class IceoryxLink : public Link {
 public:
  IceoryxLink(const std::string& name, int side, Mode mode)
      : publisher_(topic(name, side)), subscriber_(topic(name, 1 - side), latest_only()), mode_(mode) {
    if (mode == Mode::kWaitSet &&
        wait_set_.emplace().attachState(subscriber_, iox::popo::SubscriberState::HAS_DATA).has_error()) {
      throw std::runtime_error("iceoryx refused to attach to a WaitSet");
    }
  }

  void send(std::span<const std::byte> message) override {
    // iceoryx drops what is sent before the other side has subscribed.
    while (!connected_) connected_ = publisher_.hasSubscribers();
    const auto loan = publisher_.loan(static_cast<std::uint32_t>(message.size()), 64);
    if (loan.has_error()) throw std::runtime_error("iceoryx refused a loan");
    std::memcpy(loan.value(), message.data(), touched(message));
    publisher_.publish(loan.value());
  }

  void receive(std::span<std::byte> message, std::uint64_t /*sequence*/) override {
    for (;;) {
      if (wait_set_) wait_set_->wait();
      const auto taken = subscriber_.take();
      if (taken.has_error()) continue;
      std::memcpy(message.data(), taken.value(), touched(message));
      return subscriber_.release(taken.value());
    }
  }

 private:
  static iox::popo::SubscriberOptions latest_only() {
    iox::popo::SubscriberOptions options;
    options.queueCapacity = 1;
    return options;
  }
  [[nodiscard]] std::size_t touched(std::span<const std::byte> message) const {
    return mode_ == Mode::kLoan ? sizeof(std::uint64_t) : message.size();
  }

  iox::popo::UntypedPublisher publisher_;
  iox::popo::UntypedSubscriber subscriber_;
  std::optional<iox::popo::WaitSet<>> wait_set_;
  Mode mode_;
  bool connected_ = false;
};

Contender iceoryx(const std::string& family, std::size_t bytes, Mode mode) {
  Contender contender{family, "iceoryx", bytes};
  contender.connect = [name = contender.name(), mode](int side) {
    return std::make_unique<IceoryxLink>(name, side, mode);
  };
  return contender;
}

}  // namespace

Roudi::Roudi(const Scratch& scratch) {
  const std::filesystem::path config = scratch.path() / "roudi.toml";
  const std::filesystem::path output = scratch.path() / "roudi.log";
  std::ofstream file(config);
  file << "[general]\nversion = 1\n[[segment]]\n";
  for (const std::size_t bytes : kSizes) file << "[[segment.mempool]]\nsize = " << bytes + 128 << "\ncount = 32\n";
  file.close();

  pid_ = spawn([&] {
    const int log = creat(output.c_str(), 0600);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execlp("iox-roudi", "iox-roudi", "--monitoring-mode", "off", "--kill-delay", "1", "--config-file", config.c_str(),
           nullptr);
    std::perror("cannot run iox-roudi");
  });
  for (bool ended = false;; usleep(10'000)) {
    std::string said;
    std::getline(std::ifstream(output), said, '\0');
    if (ended) throw std::runtime_error("iox-roudi did not start; is another one running? It said: " + said);
    if (said.find("ready for clients") != std::string::npos) return;
    ended = waitpid(pid_, nullptr, WNOHANG) != 0;
  }
}

Roudi::~Roudi() {
  kill(pid_, SIGTERM);
  waitpid(pid_, nullptr, 0);
}

std::vector<Contender> iceoryx_contenders() {
  std::vector<Contender> all;
  for (const std::size_t bytes : kSizes) {
    all.push_back(iceoryx("roundtrip", bytes, Mode::kCopy));
    all.push_back(iceoryx("loan", bytes, Mode::kLoan));
  }
  all.push_back(iceoryx("blocking", kBlockingBytes, Mode::kWaitSet));
  return all;
}

}  // namespace hako::bench
