#include "present/efficiency_factors.h"

namespace parallax {

std::vector<EfficiencyFactor> efficiency_factors(const Report& report, bool all) {
  const Efficiency& efficiency = report.efficiency;
  if (report.threads == 1 && !report.uses_mpi) return {};
  std::vector<EfficiencyFactor> rows;
  const auto add = [&](std::size_t depth, const char* name, std::optional<double> value,
                       const char* meaning) {
    if (value) rows.push_back({depth, name, value, meaning});
  };
  add(0, "Parallel efficiency", efficiency.parallel, "share of all time spent computing");
  const bool hybrid =
      efficiency.openmp && report.uses_mpi && report.threads > report.run->processes.size();
  if (hybrid) {
    add(1, "MPI", efficiency.mpi, "share of the master threads' time outside MPI");
    add(2, "Load balance", efficiency.mpi_load_balance,
        "how evenly that time is shared among ranks");
    add(2, "Communication", efficiency.mpi_communication,
        "share of the busiest rank's time outside MPI");
    add(1, report.uses_openmp ? "OpenMP" : "Threads", efficiency.openmp,
        "how well the threads use the time outside MPI");
  }
  const bool teams = efficiency.openmp_serial && report.threads > report.run->processes.size();
  if (teams) {
    const std::size_t depth = hybrid ? 2 : 1;
    add(depth, "Serial sections", efficiency.openmp_serial, "falls when only one thread has work");
    add(depth, "Thread balance", efficiency.openmp_load_balance,
        "falls when threads wait for the slowest");
    add(depth, "Runtime overhead", efficiency.openmp_overhead,
        "falls with forks, scheduling and locks");
  }
  if ((hybrid || teams) && !(all && hybrid)) return rows;
  if (hybrid) rows.push_back({1, "or, over all threads:"});
  add(1, "Load balance", efficiency.load_balance, "how evenly the computing is shared");
  add(1, "Communication", efficiency.communication,
      hybrid || !report.uses_mpi ? "share of the busiest thread's time computing"
                                 : "share of the busiest rank's time computing");
  if (!report.uses_mpi) return rows;
  add(2, "Serialisation", efficiency.serialisation, "falls when ranks take turns waiting");
  add(2, "Transfer", efficiency.transfer, "falls when messages take long to travel");
  return rows;
}

}  // namespace parallax
