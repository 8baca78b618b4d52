find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

# Each folder of *_test.cpp files is one program, named after its path: tests/mcp/json gives mcp_json_test.
# Its sources are compiled together, since GoogleTest's headers cost more than most tests do.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  transport/*_test.cpp mcp/*_test.cpp policy/*_test.cpp proxy/*_test.cpp)
foreach(file IN LISTS test_files)
  cmake_path(GET file PARENT_PATH folder)
  string(REPLACE "/" "_" program "${folder}_test")
  if(NOT TARGET ${program})
    string(REGEX MATCH "^(proxy/)?[a-z]+" library ${folder})
    string(REPLACE "/" "_" library ${library})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    mcpgate_join_by_folder(sources ${CMAKE_CURRENT_SOURCE_DIR})
    add_executable(${program} ${sources})
    target_compile_options(${program} PRIVATE -O0 -U_FORTIFY_SOURCE)
    target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${program} PRIVATE ${library} GTest::gmock_main Boost::json OpenSSL::SSL SQLite::SQLite3)
    add_test(NAME ${program} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

target_link_libraries(proxy_api_test PRIVATE proxy_cli)  # for its client
add_dependencies(proxy_cli_test mcpgate)
add_executable(without support/without.cpp)
add_library(bad_machine MODULE support/bad_machine.cpp)
target_compile_options(bad_machine PRIVATE -fno-sanitize=all)
set_target_properties(bad_machine PROPERTIES LINK_OPTIONS -fno-sanitize=all)
set_target_properties(bad_machine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(mcpgate bad_machine)
add_subdirectory(fuzz)

# Each tests/bench/NAME_bench.cpp is a program of that name, built on request.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*_bench.cpp)
foreach(file IN LISTS benchmarks)
  cmake_path(GET file STEM program)
  add_executable(${program} EXCLUDE_FROM_ALL ${file})
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE proxy benchmark::benchmark)
endforeach()
