parallax_layer(store USES format LINKS PkgConfig::zstd PkgConfig::libdw TBB::tbb fmt::fmt
                                       tsl::robin_map)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Lets a prefetch claim memory for writing. Processors without that ignore the instruction.
  target_compile_options(parallax_store PRIVATE -mprfchw)
endif()
