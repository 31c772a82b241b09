// What kind of call each MPI function is.
#pragma once

#include <optional>

#include "format/op.h"

namespace parallax {

enum class MpiRole : std::uint8_t {
  other,  ///< also every region that is not an MPI function
  init,
  finalize,
  send,
  receive,
  send_receive,
  post,  ///< starts messages without waiting for them
  wait,
  test,
  probe,
  barrier,  ///< this and the next five: collectives, whether blocking or not
  all_to_all,
  one_to_all,
  all_to_one,
  scan,
  neighbours,
  communicator,
  one_sided,
  one_sided_sync,
  file,
};

/// The functions that the recorder wraps. Their numbers differ between versions of Parallax.
enum class MpiFunction : std::uint32_t {
#define PARALLAX_MPI(name, ...) name,
#include "format/mpi_functions.inc"
  count_
};
constexpr std::size_t kMpiFunctionCount = static_cast<std::size_t>(MpiFunction::count_);

/// For example "MPI_Send".
const char* mpi_name(MpiFunction function);

/// The role of the function called `name`, in any letter case.
MpiRole mpi_role(std::string_view name);

/// The mode that a function such as MPI_Issend sends in.
SendMode send_mode(std::string_view function);

constexpr std::optional<Pattern> collective_pattern(MpiRole role) {
  if (role < MpiRole::barrier || role > MpiRole::neighbours) return std::nullopt;
  return static_cast<Pattern>(static_cast<int>(role) - static_cast<int>(MpiRole::barrier));
}
static_assert(collective_pattern(MpiRole::neighbours) == Pattern::neighbours);

}  // namespace parallax
