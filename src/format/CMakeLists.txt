# zstd is linked by the users of this layer: the recorder needs a private, static copy.
parallax_layer(format)
target_include_directories(parallax_format SYSTEM PRIVATE ${zstd_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
target_compile_options(parallax_format PRIVATE -O3 -funroll-loops -ffunction-sections -fdata-sections)
set_target_properties(parallax_format PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                 CXX_VISIBILITY_PRESET hidden)
