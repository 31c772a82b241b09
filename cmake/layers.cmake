# parallax_layer(NAME [USES layer...] [LINKS library...])
# Makes the current folder the library parallax_NAME. Its headers are included as "NAME/file.h" and
# are visible only to layers that use it, so an include in the wrong direction fails to compile.
function(parallax_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(parallax_${name} STATIC ${sources})
  parallax_unify(parallax_${name})
  parallax_publish_headers(${name} headers)
  target_include_directories(parallax_${name} PUBLIC ${headers})
  list(TRANSFORM ARG_USES PREPEND parallax_)
  target_link_libraries(parallax_${name} PUBLIC ${ARG_USES} ${ARG_LINKS})
endfunction()

# Sets `result` to an include folder that holds the current folder alone, under the name `name`.
function(parallax_publish_headers name result)
  set(folder ${PROJECT_BINARY_DIR}/src/include/${name})
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/${name} SYMBOLIC)
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

# Compiles each folder's sources as one file, unless CMAKE_UNITY_BUILD is off. Clang's analyser
# looks into the included sources only if that file's name holds "UnifiedSource".
function(parallax_unify target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${name})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()
