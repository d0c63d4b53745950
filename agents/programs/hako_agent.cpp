#include "agents/pdu.hpp"
#include "agents/simulated.hpp"

int main(int argc, char** argv) {
  return hakofleet::run_agent(argc, argv, hakofleet::kSimulatedDriver, hakofleet::make_simulated_driver);
}
