find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(gpuscope_tests)
gpuscope_sources(gpuscope_tests "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(gpuscope_tests PRIVATE .)
target_link_libraries(gpuscope_tests PRIVATE gpuscope_core GTest::gmock GTest::gtest_main)
target_precompile_headers(gpuscope_tests PRIVATE ../src/precompiled.hpp <gmock/gmock.h> <filesystem> support/printers.hpp)

add_dependencies(gpuscope_tests gpuscope)

gtest_discover_tests(gpuscope_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
