#pragma once
#include <filesystem>
#include <span>

#include "agents/posix.hpp"
#include "ktpg/sim/robot.hpp"

namespace hakofleet {
/// A simulated robot's pose and trace, in a mapped file. Saving makes no system call, and a process that is killed in
/// the middle of it leaves the state before.
class BodyFile {
 public:
  struct Snapshot {
    std::uint64_t checksum = 0;  ///< Of all that follows.
    std::uint64_t serial = 0;
    std::uint64_t enrolment = 0;
    std::uint64_t row_count = 0;
    ktpg::Micros saved_us = 0;
    ktpg::TraceRow last_row;
    ktpg::SimulatedRobot::State state;
  };

  [[nodiscard]] static std::filesystem::path path_of(const std::filesystem::path& state_dir, ktpg::RobotId robot);
  /// Creates the file if it is missing. Throws if a disk is full, or the file is of another release.
  explicit BodyFile(std::filesystem::path path);
  BodyFile(const BodyFile&) = delete;
  BodyFile& operator=(const BodyFile&) = delete;
  ~BodyFile();

  /// Null if nothing was ever saved.
  [[nodiscard]] const Snapshot* latest() const;
  [[nodiscard]] std::span<const ktpg::TraceRow> rows() const;
  /// Appends `rows`. A new enrolment starts a new trace.
  void save(std::uint64_t enrolment, ktpg::Micros now, const ktpg::SimulatedRobot& robot,
            std::span<const ktpg::TraceRow> rows);

 private:
  struct Head;
  void map(std::size_t bytes);
  [[nodiscard]] std::span<ktpg::TraceRow> row_space() const;

  std::filesystem::path path_;
  FileDescriptor file_;
  Head* head_ = nullptr;
  std::size_t bytes_ = 0;
  std::optional<std::size_t> latest_;
};
}  // namespace hakofleet
