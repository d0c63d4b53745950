#pragma once
#include "ktpg/sim/simulation.hpp"

// Checks that share no logic with the library.
namespace ktpg::test {
struct Outcome {
  Trace trace;
  Summary summary;
  PlanningCounts counts;
};
Outcome run(const Plan& plan, const Options& options, const Disturbances& disturbances = {});

/// These return the first fault that they find, or nothing.
/// Two robots that hold one place at the same time.
std::string find_overlap(const Trace& trace);
/// A robot that leaves the lanes, or exceeds a limit of its own or of a lane.
std::string find_motion_fault(const Plan& plan, const Trace& trace);

/// The least distance between `point` and the robot's centre, sampled every centimetre along `rows`.
double measure_path_distance_m(const std::vector<TraceRow>& rows, Point point);
/// The least gap between two robots' discs now.
double measure_clearance_m(Simulation& simulation, const Plan& plan);
/// Runs to the end, and returns the least gap between two robots' discs at instants `period` apart.
double least_clearance_m(Simulation& simulation, const Plan& plan, Micros period);
}  // namespace ktpg::test
