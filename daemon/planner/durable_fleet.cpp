#include "daemon/planner/durable_fleet.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "ktpg/model/error.hpp"

namespace hakofleet {
namespace {
constexpr std::size_t kReceiptsKept = 256;
constexpr std::size_t kCancellationsKept = 4096;

template <class T>
void drop_first_beyond(std::vector<T>& list, std::size_t most) {
  if (list.size() > most) list.erase(list.begin());
}

std::uint64_t draw_random_bits() {
  static std::mt19937_64 random(std::random_device{}() | std::uint64_t{std::random_device{}()} << 32U);
  return random();
}

/// Random, so that a robot's files from another journal cannot pass for this one's.
std::uint64_t new_token() { return draw_random_bits() | 1U; }

/// A receipt of release 0.1.0 has no digest, and shows only whether its request created a task.
bool is_repeat(const Receipt& receipt, const DurableFleet::RequestKey& request) {
  return receipt.digest ? receipt.digest == request.digest : request.creates_task == (receipt.task != 0);
}
}  // namespace

DurableFleet::DurableFleet(Journal& journal, const ServiceSettings& settings, ktpg::Micros now)
    : journal_(journal), settings_(settings), marker_(settings.config.service.run_directory) {
  std::optional<FleetRecord> record = journal_.fleet();
  const JournalMarker::Match match = marker_.compare(journal_);
  const bool is_replaced = match == JournalMarker::Match::kReplaced;
  // A new journal is suspect only where a service has had another one.
  is_verified_ = record ? match == JournalMarker::Match::kCurrent : settings.is_job || !is_replaced;
  if (!is_verified()) {
    spdlog::warn(
        "the journal may be older than the robots' positions, as {}; no authority is granted until every robot is "
        "confirmed or removed",
        is_replaced ? "its files were replaced" : "the host or the run directory is new");
  }
  if (!record) {
    coordinator_.emplace(settings.first_plan, settings.config.planner);
    begin_verification_if_needed();
    for (const ktpg::RobotPlan& robot : settings.first_plan.robots) enrol(robot);
    stored_.generation = 1;
    store(now);
    return;
  }
  stored_ = std::move(*record);
  try {
    begin_generation(now);
  } catch (const StorageError& error) {
    halt(error, now);
  }
}

void DurableFleet::begin_verification_if_needed() {
  if (!is_verified()) coordinator_->begin_verification(static_cast<std::uint32_t>(draw_random_bits() >> 34U));
}

void DurableFleet::restore(ktpg::Micros now) {
  coordinator_.emplace(settings_.first_plan.layout, stored_.state, settings_.config.planner, stored_.generation, now);
  begin_verification_if_needed();
  settings_.apply_configured_specs(stored_.state, *coordinator_);
  enrolments_ = stored_.enrolments;
  cancelled_ = stored_.cancelled;
  std::ranges::sort(cancelled_);
  stored_revision_ = coordinator_->revision();
  ++incarnation_;
}

void DurableFleet::begin_generation(ktpg::Micros now) {
  ++stored_.generation;
  restore(now);  // First, so that a state which cannot be restored is not written over.
  const auto began = std::chrono::steady_clock::now();
  write_record(stored_, now);
  stores_.add_since(began);
}

void DurableFleet::write_record(const FleetRecord& record, ktpg::Micros now) {
  journal_.store(record, now);
  if (is_verified()) marker_.record(journal_);
}

void DurableFleet::end_verification() {
  coordinator_->end_verification();
  is_verified_ = true;
  marker_.record(journal_);
  spdlog::info("every robot is confirmed or removed; authority is granted again");
}

void DurableFleet::halt(const StorageError& error, ktpg::Micros now) {
  storage_error_ = error.what();
  spdlog::error("{}; the robots stop at their authority, and no work is accepted until it can", storage_error_);
  restore(now);
}

void DurableFleet::try_to_resume(ktpg::Micros now) {
  if (storage_error_.empty()) return;
  try {
    begin_generation(now);
    storage_error_.clear();
    spdlog::warn("the journal can be written again; the fleet carries on");
  } catch (const StorageError& error) {
    storage_error_ = error.what();
  }
}

void DurableFleet::outrank(std::uint32_t generation, ktpg::Micros now) {
  spdlog::warn(
      "a robot has seen commands of generation {} that this journal knows nothing of; no authority is granted until "
      "every robot is confirmed or removed",
      generation);
  is_verified_ = false;
  marker_.invalidate();
  stored_.generation = generation;
  try {
    begin_generation(now);
  } catch (const StorageError& error) {
    halt(error, now);
  }
}

void DurableFleet::take_events() {
  using Kind = ktpg::Event::Kind;
  for (const ktpg::Event& event : coordinator_->take_events()) {
    if (event.kind == Kind::kTaskDone) {
      ++tasks_done_;
      spdlog::info("task {} is done", event.task);
    } else if (event.kind == Kind::kTaskCancelled) {
      // Each robot of a plan tells of its cancellation.
      if (std::ranges::binary_search(cancelled_, event.task)) continue;
      cancelled_.insert(std::ranges::lower_bound(cancelled_, event.task), event.task);
      drop_first_beyond(cancelled_, kCancellationsKept);
      spdlog::info("task {} is cancelled", event.task);
    } else {
      const ktpg::RobotStatus robot = coordinator_->status(event.robot);
      const ktpg::Layout& layout = *coordinator_->layout();
      const std::string place = robot.place < layout.place_count() ? layout.place_name(robot.place) : "no place";
      const bool raised = event.kind == Kind::kAlarm;
      spdlog::log(raised ? spdlog::level::warn : spdlog::level::info, "robot {}: alarm '{}' {} at {}", robot.name,
                  to_string(event.alarm), raised ? "raised" : "cleared", place);
    }
  }
}

void DurableFleet::store(ktpg::Micros now, const Receipt* receipt) {
  const auto began = std::chrono::steady_clock::now();
  const std::uint64_t revision = coordinator_->revision();
  FleetRecord next{stored_.generation, coordinator_->save(), enrolments_, stored_.receipts, cancelled_};
  if (receipt != nullptr) next.receipts.push_back(*receipt);
  drop_first_beyond(next.receipts, kReceiptsKept);
  write_record(next, now);
  stored_ = std::move(next);
  stored_revision_ = revision;
  stores_.add_since(began);
}

bool DurableFleet::secure(ktpg::Micros now) {
  if (!storage_error_.empty()) return false;
  take_events();
  try {
    if (coordinator_->revision() != stored_revision_) store(now);
  } catch (const StorageError& error) {
    halt(error, now);
  }
  return storage_error_.empty();
}

ktpg::TaskId DurableFleet::operate(const RequestKey& request, ktpg::Micros now,
                                   const std::function<ktpg::TaskId()>& operation) {
  const auto earlier = std::ranges::find(stored_.receipts, request.id, &Receipt::request_id);
  if (earlier != stored_.receipts.end()) {
    if (is_repeat(*earlier, request)) return earlier->task;
    throw ktpg::InputError(
        fmt::format("the id {:?} was used by a request with other content; give each request its own id", request.id));
  }
  try_to_resume(now);
  if (storage_error_.empty()) {
    const Receipt receipt{request.id, operation(), request.digest};
    take_events();
    try {
      store(now, request.id.empty() ? nullptr : &receipt);
      return receipt.task;
    } catch (const StorageError& error) {
      halt(error, now);
    }
  }
  throw StorageError(storage_error_ + "; the request was not accepted, and the robots stop until it can");
}

void DurableFleet::enrol(const ktpg::RobotPlan& robot) {
  enrolments_.resize(coordinator_->robot_count());
  Enrolment& enrolment = enrolments_[coordinator_->find_robot(robot.name).value()];
  if (enrolment.token == 0) enrolment = {new_token(), robot.visits.front().place, robot.heading_rad};
}

DurableFleet::TaskState DurableFleet::task_state(ktpg::TaskId task) const {
  if (task == 0 || task >= stored_.state.next_task) throw ktpg::InputError(fmt::format("there is no task {}", task));
  if (coordinator_->is_open(task)) return TaskState::kOpen;
  if (std::ranges::binary_search(cancelled_, task)) return TaskState::kCancelled;
  const bool forgotten = cancelled_.size() == kCancellationsKept && task < cancelled_.front();
  return forgotten ? TaskState::kForgotten : TaskState::kDone;
}
}  // namespace hakofleet
