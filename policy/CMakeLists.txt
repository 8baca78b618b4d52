mcpgate_library(policy)
target_link_libraries(policy PUBLIC mcp Boost::json PRIVATE Boost::url OpenSSL::Crypto PkgConfig::RE2 fmt::fmt)

file(GLOB packs CONFIGURE_DEPENDS auto/packs/*/*.json)
list(APPEND packs ${PROJECT_SOURCE_DIR}/docs/schemas/pack.schema.json)
set(embed_packs ${CMAKE_CURRENT_SOURCE_DIR}/auto/packs/embed.cmake)
add_custom_command(OUTPUT embedded_packs.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${packs}" -DOUTPUT=embedded_packs.cpp -P ${embed_packs}
  DEPENDS ${packs} ${embed_packs}
  VERBATIM)
target_sources(policy PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_packs.cpp)
# Time zones. As archives, since each shared library slows the start of every hook.
foreach(part time time_zone civil_time strings int128 base raw_logging_internal throw_delegate)
  find_library(ABSL_${part}_LIBRARY NAMES libabsl_${part}.a absl_${part} REQUIRED)
  target_link_libraries(policy PRIVATE ${ABSL_${part}_LIBRARY})
endforeach()

# The shell grammar is two C files in an npm package.
set(grammar_folder ${CMAKE_CURRENT_BINARY_DIR}/grammar)
mcpgate_npm_install(${CMAKE_CURRENT_SOURCE_DIR} ${grammar_folder})
set(grammar_source ${grammar_folder}/node_modules/tree-sitter-bash/src)
add_library(bash_grammar STATIC ${grammar_source}/parser.c ${grammar_source}/scanner.c)
target_include_directories(bash_grammar PRIVATE ${grammar_source})
target_compile_options(bash_grammar PRIVATE -w)
pkg_check_modules(TREE_SITTER REQUIRED IMPORTED_TARGET tree-sitter)
target_link_libraries(policy PRIVATE bash_grammar PkgConfig::TREE_SITTER)
