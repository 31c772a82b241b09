#include "recorder/mpi/library.h"

#include <dlfcn.h>

namespace parallax::backend {

Library mpi;
TypeSizes type_sizes;

namespace {

/// MPI_Type_get_envelope would tell, but it raises an error for a type with large counts.
bool is_predefined(MPI_Datatype type) {
#ifdef OPEN_MPI
  Dl_info variable{};
  return ::dladdr(type, &variable) != 0;  // derived types are on the heap
#else
  return bits_of(type) >> 24 == bits_of(MPI_BYTE) >> 24;
#endif
}

}  // namespace

std::uint64_t TypeSizes::ask(MPI_Datatype type, std::atomic<std::uint64_t>& entry) {
  MPI_Count size = 0;
  mpi.Type_size_x(type, &size);
  // An entry is never replaced, so that two types that share it do not pay for the test in turn.
  if (entry.load(std::memory_order_relaxed) == 0) {
    const bool keep = size > 0 && size <= 0xFF && is_predefined(type);
    entry.store(bits_of(type) << 8 | (keep ? size : 0), std::memory_order_relaxed);
  }
  return size > 0 ? static_cast<std::uint64_t>(size) : 0;
}

bool load_library(void* handle) {
  bool complete = true;
  const auto load = [&](auto& target, const char* name, void* scope) {
    void* address = ::dlsym(scope, name);
    if (address == nullptr) address = ::dlsym(handle, name);
    target = reinterpret_cast<std::remove_reference_t<decltype(target)>>(address);
    return address != nullptr;
  };
  for (std::size_t index = 0; index < kMpiFunctionCount; ++index) {
    const std::string name = std::string("P") + mpi_name(static_cast<MpiFunction>(index));
    mpi.real[index] = ::dlsym(handle, name.c_str());
  }
#define PARALLAX_LOAD(name) complete &= load(mpi.name, "PMPI_" #name, handle);
  PARALLAX_QUERIES(PARALLAX_LOAD)
  load(mpi.Group_from_session_pset, "PMPI_Group_from_session_pset", handle);
#ifdef OPEN_MPI
  // The executable may hold the live copy of a library's variable, so look there first.
  complete &= load(mpi.world, "ompi_mpi_comm_world", RTLD_DEFAULT);
  complete &= load(mpi.null_comm, "ompi_mpi_comm_null", RTLD_DEFAULT);
  complete &= load(mpi.null_request, "ompi_request_null", RTLD_DEFAULT);
  complete &= load(mpi.no_op, "ompi_mpi_op_no_op", RTLD_DEFAULT);
#else
  mpi.world = MPI_COMM_WORLD;
  mpi.null_comm = MPI_COMM_NULL;
  mpi.null_request = MPI_REQUEST_NULL;
  mpi.no_op = MPI_NO_OP;
#endif
  return complete;
}

std::string library_name() {
  std::string version(1 << 16, '\0');
  int length = 0;
  mpi.Get_library_version(version.data(), &length);
  std::string name;
  for (const char letter : version) {
    if (letter == ',' || letter == '\n' || letter == '\0') break;
    if (letter != '\t' && letter != ' ') {
      name += letter;
    } else if (!name.ends_with(' ')) {
      name += ' ';
    }
  }
  return name;
}

}  // namespace parallax::backend
