# Bundles the console in the build folder, and adds it to its library.
set(console_source ${CMAKE_CURRENT_LIST_DIR})
set(console_build ${CMAKE_CURRENT_BINARY_DIR}/console)
mcpgate_npm_install(${console_source} ${console_build})

file(GLOB_RECURSE console_inputs CONFIGURE_DEPENDS ${console_source}/page/*)
set(console_files
  ${console_source}/page/index.html ${console_source}/page/icon.svg
  ${console_build}/console.js ${console_build}/console.css)
add_custom_command(OUTPUT ${console_build}/assets.cpp
  BYPRODUCTS ${console_build}/console.js ${console_build}/console.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${console_build}/node_modules
    ${console_build}/node_modules/.bin/esbuild ${console_source}/page/main.tsx --outfile=console.js
    --bundle --minify --format=esm --target=chrome111,firefox115,safari16.4 --log-level=warning
  COMMAND ${CMAKE_COMMAND} "-DFILES=${console_files}" -DOUTPUT=assets.cpp -P ${console_source}/embed.cmake
  DEPENDS ${console_inputs} ${console_source}/package-lock.json ${console_source}/tsconfig.json
    ${console_source}/embed.cmake
  WORKING_DIRECTORY ${console_build}
  COMMENT "Bundling the console"
  VERBATIM)
target_sources(proxy_console PRIVATE ${console_build}/assets.cpp)
