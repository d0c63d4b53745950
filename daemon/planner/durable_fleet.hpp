#pragma once
#include <functional>
#include <optional>

#include "daemon/journal/journal.hpp"
#include "daemon/planner/durations.hpp"
#include "daemon/planner/journal_marker.hpp"
#include "daemon/service/settings.hpp"

namespace hakofleet {
/// A coordinator that never runs ahead of its journal.
///
/// If a write fails, it goes back to what was last stored and halts: no command may be sent and no operation is
/// taken, so the robots stop at their authority. Once the journal can be written again it carries on, as after a crash.
///
/// Unless the journal is known to be the one that the last commands rest on, the fleet starts unverified: no authority
/// is granted until every robot has confirmed its position or is removed.
class DurableFleet {
 public:
  enum class TaskState : std::uint8_t { kOpen, kDone, kCancelled, kForgotten };

  /// An operation's identity, by which a repeat is recognised.
  struct RequestKey {
    std::string id;  ///< Empty: the request is never taken for a repeat.
    std::uint64_t digest = 0;
    bool creates_task = false;
  };

  /// Carries on from the journal with the configured specs, or starts the first plan if nothing is stored yet.
  DurableFleet(Journal& journal, const ServiceSettings& settings, ktpg::Micros now);

  /// A new object, which has seen no report, whenever incarnation() changes.
  [[nodiscard]] ktpg::Coordinator& coordinator() { return *coordinator_; }
  [[nodiscard]] const ktpg::Coordinator& coordinator() const { return *coordinator_; }
  [[nodiscard]] std::uint64_t incarnation() const { return incarnation_; }
  [[nodiscard]] const FleetRecord& stored() const { return stored_; }
  /// Why it is halted; empty if it is not.
  [[nodiscard]] const std::string& storage_error() const { return storage_error_; }

  /// Stores what has changed. Commands may be sent only after this has returned true.
  [[nodiscard]] bool secure(ktpg::Micros now);
  /// Ends a halt, if the journal can be written again.
  void try_to_resume(ktpg::Micros now);
  /// Restarts above a generation that a robot has seen and the journal has not, as after restoring a backup.
  void outrank(std::uint32_t generation, ktpg::Micros now);

  [[nodiscard]] bool is_verified() const { return is_verified_; }
  /// Lets the coordinator grant authority again. It must have no unverified robot.
  void end_verification();
  void remove_marker() { marker_.remove(); }

  /// Runs `operation` and returns its result once that is durable, or returns the earlier result for a `request` that
  /// was seen lately. Throws what `operation` does, StorageError, or ktpg::InputError for an id that another request
  /// has used; then nothing has changed.
  ktpg::TaskId operate(const RequestKey& request, ktpg::Micros now, const std::function<ktpg::TaskId()>& operation);
  /// Within an operation, for each robot that it may have added.
  void enrol(const ktpg::RobotPlan& robot);
  /// Within an operation, for a robot that it removed.
  void discharge(ktpg::RobotId robot) { enrolments_[robot] = {}; }

  /// Throws ktpg::InputError for a task that was never given.
  [[nodiscard]] TaskState task_state(ktpg::TaskId task) const;
  [[nodiscard]] const Durations& stores() const { return stores_; }
  [[nodiscard]] std::uint64_t tasks_done() const { return tasks_done_; }

 private:
  void take_events();
  void store(ktpg::Micros now, const Receipt* receipt = nullptr);
  void write_record(const FleetRecord& record, ktpg::Micros now);
  void halt(const StorageError& error, ktpg::Micros now);
  void begin_generation(ktpg::Micros now);
  void begin_verification_if_needed();
  void restore(ktpg::Micros now);

  Journal& journal_;
  const ServiceSettings& settings_;
  JournalMarker marker_;
  bool is_verified_ = true;
  FleetRecord stored_;
  std::optional<ktpg::Coordinator> coordinator_;
  std::vector<Enrolment> enrolments_;
  std::vector<ktpg::TaskId> cancelled_;  ///< Sorted.
  std::uint64_t stored_revision_ = 0;
  std::uint64_t incarnation_ = 1;
  Durations stores_;
  std::uint64_t tasks_done_ = 0;
  std::string storage_error_;
};
}  // namespace hakofleet
