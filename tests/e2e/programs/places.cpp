// Calls MPI from a template, a linked library, and each plug-in that the arguments name.
#include <dlfcn.h>
#include <mpi.h>

extern "C" int synchronise();

namespace solver {

template <class Real>
struct Field {
  Real value = 1;
  int share() {
    return MPI_Bcast(&value, sizeof value, MPI_BYTE, 0, MPI_COMM_WORLD) + 1;  // in a template
  }
};

}  // namespace solver

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  solver::Field<double>().share();
  synchronise();
  for (int index = 1; index < argc; ++index) {
    void* plugin = dlopen(argv[index], RTLD_NOW | RTLD_LOCAL);
    for (int turn = 0; turn < 10 * index; ++turn) {
      reinterpret_cast<int (*)()>(dlsym(plugin, "synchronise"))();
    }
    dlclose(plugin);
  }
  MPI_Finalize();  // in main
}
