# Every build of the tests compiles these, so that they are linted. Only scripts/fuzz links and runs them.
add_library(colonnade_fuzz_reader OBJECT reader.cc)
target_link_libraries(colonnade_fuzz_reader PUBLIC colonnade)
add_library(colonnade_fuzz_seeds OBJECT seeds.cc)
target_link_libraries(colonnade_fuzz_seeds PUBLIC colonnade_test_support PRIVATE colonnade_dependencies)

if(COLONNADE_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_reader)
  target_link_libraries(fuzz_reader PRIVATE colonnade_fuzz_reader -fsanitize=fuzzer)
  add_executable(write_seeds)
  target_link_libraries(write_seeds PRIVATE colonnade_fuzz_seeds colonnade_test_support)
endif()
