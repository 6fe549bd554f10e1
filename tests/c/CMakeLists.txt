add_executable(colonnade_c_tests interface_test.cc)
target_link_libraries(colonnade_c_tests PRIVATE colonnade_c GTest::gtest_main)
target_compile_options(colonnade_c_tests PRIVATE -Wall -Wextra -Og -fno-lto)

include(GoogleTest)
gtest_discover_tests(colonnade_c_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
