find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the product's libraries; optimising them only slows the build.
add_compile_options(-O0)
bellows_headers(test_headers HEADERS ${SHELL_HEADERS} <gtest/gtest.h>
  USES spdlog::spdlog GTest::gtest)

set(test_seconds 600)
if(BELLOWS_SANITIZE)
  set(test_seconds 3600)
endif()

# One test program of every source file in this folder.
function(bellows_test name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE BELLOWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             BELLOWS_BINARY_DIR="${PROJECT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE GTest::gtest_main spdlog::spdlog ${ARG_USES})
  target_precompile_headers(${name} REUSE_FROM test_headers)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
