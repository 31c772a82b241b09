#include "store/libraries.h"

#include <fnmatch.h>

#include <algorithm>
#include <string>

namespace parallax::store {

CodeKind kind_of_module(std::string_view path) {
  const std::string name(path.substr(path.rfind('/') + 1));
  const auto is = [&](const char* pattern) {
    return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0;
  };
  if (is("libparallax*.so*")) return CodeKind::recorder;
  if (is("lib@(gomp|omp|iomp5|nvomp)[.-]*")) return CodeKind::openmp;
  const bool supports =
      is("lib@(c|m|mvec|dl|rt|pthread|gcc_s|stdc++|c++|c++abi|gfortran|quadmath|atomic)[.-]*") ||
      is("lib@(ifcore|ifcoremt|imf|svml|intlc|irc|flang|z|jemalloc|tcmalloc|tbbmalloc)[.-]*") ||
      is("lib@(blas|cblas|lapack|openblas|flexiblas|blis|mkl_|armpl|sci_|scalapack|fftw3)*.so*") ||
      is("lib@(hdf5|netcdf|pnetcdf|python[23]|mpi[._]|mpich|mpifort|open-pal|open-rte|pmix)*") ||
      is("lib@(ucp|uct|ucs|ucm|fabric|psm2|ibverbs|mca_common_*)[.-]*") ||
      is("@(ld-linux*|*vdso*|mca_*.so|python*([0-9.]))");
  return supports ? CodeKind::support : CodeKind::program;
}

bool is_system_source(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.starts_with("/usr/lib64/") ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"/include/c++/", "/lib/gcc/", "/lib/clang/",
                                                     "/site-packages/"},
             has);
}

}  // namespace parallax::store
