# Bundles the page into page.js and page.css, which src/server embeds.
find_program(NPM npm REQUIRED)
set(folder ${CMAKE_CURRENT_BINARY_DIR})
set(PARALLAX_PAGE_DIR ${folder} PARENT_SCOPE)

# Packages go into the build folder, so that a build never writes among the sources.
set(lists ${CMAKE_CURRENT_SOURCE_DIR}/package.json ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json)
add_custom_command(
  OUTPUT ${folder}/node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${lists} ${folder}
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --prefer-offline --loglevel=error
          $<IF:$<BOOL:${PARALLAX_TESTS}>,--include=dev,--omit=dev>
  DEPENDS ${lists}
  COMMENT "Installing the page's packages"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT ${folder}/page.js ${folder}/page.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${folder}/node_modules
          ${folder}/node_modules/.bin/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/src/main.tsx
          --bundle --minify --target=es2020 --log-level=warning --outfile=${folder}/page.js
  DEPENDS ${sources} tsconfig.json ${folder}/node_modules/.package-lock.json
  COMMENT "Bundling the page"
  VERBATIM)
add_custom_target(page DEPENDS ${folder}/page.js ${folder}/page.css)
