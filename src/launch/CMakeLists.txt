parallax_layer(launch USES store)
target_compile_definitions(parallax_launch PRIVATE PARALLAX_LIBRARY_DIR="${PARALLAX_LIBRARY_DIR}")
