file(GLOB tests CONFIGURE_DEPENDS *.cc)
add_executable(colonnade_tests ${tests})
target_link_libraries(colonnade_tests PRIVATE colonnade GTest::gtest_main)
# Assertions are slow to optimise, and the references must stay scalar. The library is built as it is released.
target_compile_options(colonnade_tests PRIVATE -Og -fno-lto)

include(GoogleTest)
gtest_discover_tests(colonnade_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
