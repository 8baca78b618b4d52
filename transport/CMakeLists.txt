find_package(ZLIB REQUIRED)

mcpgate_library(transport)
target_link_libraries(transport PUBLIC mcp Threads::Threads PRIVATE Boost::url OpenSSL::SSL ZLIB::ZLIB spdlog::spdlog)
