#include "ktpg/readers/write.hpp"

#include <ostream>

#include "grid.hpp"
#include "ktpg/model/error.hpp"

namespace ktpg {
void write_agent_paths(const Plan& plan, std::ostream& out) {
  if (!plan.layout->data().grid) throw InputError("agent paths can only hold a plan on a grid");
  for (std::size_t robot = 0; robot < plan.robots.size(); ++robot) {
    std::string line = fmt::format("Agent {}: ", robot);
    std::string position;
    float step = 0;
    for (const Visit& visit : plan.robots[robot].visits) {
      if (visit.step != std::floor(visit.step) || visit.step > kMaxStep) {
        throw InputError("agent paths can only hold a plan in whole steps");
      }
      for (; step < visit.step; ++step) line += position;
      const Cell cell = readers::cell_of(*plan.layout, visit.place);
      position = fmt::format("({},{})->", cell.y, cell.x);
    }
    out << line << position << '\n';
  }
}
}  // namespace ktpg
