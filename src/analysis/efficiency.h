// The efficiency factors of the POP Centre of Excellence.
#pragma once

#include "analysis/openmp/results.h"
#include "analysis/profile.h"

namespace parallax {

struct Efficiency {
  std::optional<double> parallel, load_balance, communication, serialisation, transfer;
  /// For runs with OpenMP or other threads: parallel = mpi x openmp, and each is its factors'
  /// product.
  std::optional<double> mpi, mpi_load_balance, mpi_communication;
  std::optional<double> openmp, openmp_serial, openmp_load_balance, openmp_overhead;
  Rank busiest_rank = 0;
  Nanos most_useful = 0;
  Nanos mean_useful = 0;
  std::string why_unknown;  ///< a clause, set if `parallel` is not
};

/// The factors of the OpenMP part are estimates from the totals.
Efficiency compute_efficiency(const Run& run, const Window& window, const Profile& profile);

/// Sets the factors of the OpenMP part, if that is known.
void split_openmp(Efficiency& efficiency, const TeamLoss& loss, std::size_t threads);

}  // namespace parallax
