cmake_minimum_required(VERSION 3.25)

# GCC 12 destroys some temporaries twice inside co_await, so Clang is the default.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(bellows VERSION 0.1.0 LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC before 13 miscompiles coroutines; unset CXX to build with Clang")
endif()

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
add_subdirectory(playground)
add_subdirectory(bench)
include(cmake/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
