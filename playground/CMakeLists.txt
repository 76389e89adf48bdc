# Never linked into the product. It mostly waits, so optimising it would only slow the build.
add_compile_options(-O0)
bellows_headers(playground_headers HEADERS ${SHELL_HEADERS} USES spdlog::spdlog)

bellows_library(playground_library FOLDER . HEADERS playground_headers USES kube)
add_library(playground ALIAS playground_library)
target_include_directories(playground_library PUBLIC ${PROJECT_SOURCE_DIR})
set_property(SOURCE host/bellows.cc capi/definitions.cc PROPERTY COMPILE_DEFINITIONS
  BELLOWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" BELLOWS_BINARY_DIR="${PROJECT_BINARY_DIR}")
