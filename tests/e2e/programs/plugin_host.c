/* Links no MPI: it arrives with a plug-in. */
#include <dlfcn.h>

int main(int argc, char** argv) {
  int (*whole_program)(void) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "whole_program");
  return whole_program();
}
