# What is installed besides the program and the recorder, and the packages that hold it all.
set(documents share/doc/parallax)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${documents})
install(DIRECTORY ../docs ../examples DESTINATION ${documents})
install(DIRECTORY ../bench DESTINATION ${documents} FILES_MATCHING PATTERN *.md
        PATTERN programs EXCLUDE PATTERN __pycache__ EXCLUDE)

# The viewer's page holds code of these npm packages.
foreach(text preact/LICENSE esbuild/LICENSE.md)
  cmake_path(GET text PARENT_PATH package)
  install(FILES ${PARALLAX_PAGE_DIR}/node_modules/${text} DESTINATION ${documents}/licences/${package})
endforeach()

# The program writes these from its own options.
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${share}/man/man1/parallax.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
  COMMAND parallax --write-manual ${share}
  DEPENDS parallax
  COMMENT "Writing the man pages and shell completion"
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${share}/man/man1/parallax.1)
install(DIRECTORY ${share}/ DESTINATION share)

include(library.cmake)

# The project has no address. Whoever publishes a package gives their own.
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The Parallax project")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells you why your parallel program does not scale")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME parallax-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_VERBATIM_VARIABLES ON)
if(PARALLAX_BUNDLE)
  include(bundle.cmake)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "Records an unmodified MPI or OpenMP program, and names the cause of lost time,\nits source line, and the seconds that a fix would save.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich")
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
endif()
include(CPack)
