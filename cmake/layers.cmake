# parallax_layer(NAME [USES layer...] [LINKS library...])
# Makes the current folder the library parallax_NAME. Its headers are included as "NAME/file.h" and
# are visible only to layers that use it, so an include in the wrong direction fails to compile.
function(parallax_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(parallax_${name} STATIC ${sources})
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
