// Event-driven virtual time through the C++ API: a sensor reports once an hour, and a hub answers at the same instant.
// The two are threads here, and would work the same as processes.
#include <hako/asset.hpp>
#include <hako/master.hpp>
#include <iostream>
#include <thread>

namespace {

constexpr hako::Micros kHour = 3'600'000'000;
const hako::ChannelSpec kReport{.robot = "sensor", .logical_id = 0, .size = sizeof(int), .writer = "sensor"};
const hako::ChannelSpec kAnswer{.robot = "sensor", .logical_id = 1, .size = sizeof(int), .writer = "hub"};

void put(hako::Channel& channel, int value) { channel.write(std::as_bytes(std::span(&value, 1))); }

int get(hako::Channel& channel) {
  int value = 0;
  channel.read(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

void answer_reports(hako::Asset& hub) {
  hako::Channel report = hub.create_channel(kReport);
  hako::Channel answer = hub.create_channel(kAnswer);
  hub.watch(report);
  for (hako::Wake wake{}; wake != hako::Wake::kInterrupted && wake != hako::Wake::kClosed;) {
    wake = hub.wait_until(hako::kNever);
    if (wake == hako::Wake::kChanged) put(answer, 10 * get(report));
  }
}

void report_hourly(hako::Asset& sensor) {
  hako::Channel report = sensor.create_channel(kReport);
  hako::Channel answer = sensor.create_channel(kAnswer);
  sensor.watch(answer);
  for (int hour = 1; hour <= 3 || report.dirty();) {
    const hako::Wake wake = sensor.wait_until(hour * kHour);
    if (wake == hako::Wake::kClosed) return;
    if (wake == hako::Wake::kDue) put(report, hour++);
    if (wake == hako::Wake::kChanged) {
      std::cout << sensor.now() / kHour << " h: reported " << get(report) << ", answered " << get(answer) << '\n';
    }
  }
}

}  // namespace

int main() try {
  hako::Master master({});
  hako::Asset sensor({.name = "sensor"});
  hako::Asset hub({.name = "hub", .phase = hako::Phase::kLate});
  master.command(hako::Command::kStart);

  const std::jthread hub_thread(answer_reports, std::ref(hub));
  report_hourly(sensor);
  hub.interrupt();
  return 0;
} catch (const hako::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
