bellows_library(fuzz_targets FOLDER . HEADERS test_headers USES cli GTest::gtest)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
set_property(SOURCE configuration.cc simulate.cc PROPERTY COMPILE_DEFINITIONS
  BELLOWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(BELLOWS_SANITIZE STREQUAL "address")
  add_executable(fuzzer main.cc)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
  target_precompile_headers(fuzzer REUSE_FROM test_headers)
endif()
