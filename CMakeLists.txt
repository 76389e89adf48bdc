cmake_minimum_required(VERSION 3.25)

# GCC 12 destroys some temporaries twice inside co_await, and cannot list a struct's fields.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(bellows VERSION 0.1.0 LANGUAGES CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "bellows needs Clang 22 or later; unset CXX to build with it")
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
