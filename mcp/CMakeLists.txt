pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

mcpgate_library(mcp)
target_link_libraries(mcp PRIVATE Boost::url fmt::fmt fmt::fmt PkgConfig::RE2 PkgConfig::PCRE2)
