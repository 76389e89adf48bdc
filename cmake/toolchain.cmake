if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-pthread -Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_link_options(-pthread -fuse-ld=mold -Wl,--gc-sections -Wl,--as-needed)

# libstdc++ 12's stable_sort calls a function that it has itself deprecated.
add_compile_options(-Wno-deprecated-declarations)

# The build with AddressSanitizer also carries libFuzzer's coverage, so the fuzzers share it.
set(BELLOWS_SANITIZE "" CACHE STRING "address, thread or nothing")
if(BELLOWS_SANITIZE STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(BELLOWS_SANITIZE STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
