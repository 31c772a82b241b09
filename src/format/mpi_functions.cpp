#include "format/mpi_functions.h"

#include <strings.h>

#include <array>

namespace parallax {
namespace {

struct Description {
  std::string_view name;
  MpiRole role;
};

constexpr std::array<Description, kMpiFunctionCount> kFunctions = {{
#define PARALLAX_MPI(name, role, ...) {"MPI_" #name, MpiRole::role},
#include "format/mpi_functions.inc"
}};

}  // namespace

const char* mpi_name(MpiFunction function) {
  return kFunctions[static_cast<std::size_t>(function)].name.data();
}

SendMode send_mode(std::string_view function) {
  const auto is = [function](std::string_view blocking, std::string_view immediate) {
    return function.starts_with(blocking) || function.starts_with(immediate);
  };
  if (is("MPI_Ssend", "MPI_Issend")) return SendMode::synchronous;
  if (is("MPI_Bsend", "MPI_Ibsend")) return SendMode::buffered;
  return is("MPI_Rsend", "MPI_Irsend") ? SendMode::ready : SendMode::standard;
}

MpiRole mpi_role(std::string_view name) {
  for (const auto& [known, role] : kFunctions) {
    if (known.size() == name.size() && strncasecmp(known.data(), name.data(), name.size()) == 0) {
      return role;
    }
  }
  return MpiRole::other;
}

}  // namespace parallax
