pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
parallax_layer(server USES present LINKS PkgConfig::httplib)

add_dependencies(parallax_server page)
set_source_files_properties(page.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS PARALLAX_PAGE_DIR="${PARALLAX_PAGE_DIR}"
  OBJECT_DEPENDS "${PARALLAX_PAGE_DIR}/page.js;${PARALLAX_PAGE_DIR}/page.css")
