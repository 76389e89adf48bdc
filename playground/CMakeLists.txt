# Never linked into the product. It mostly waits, so optimising it would only slow the build.
add_compile_options(-O0)
bellows_headers(playground_headers HEADERS ${SHELL_HEADERS} USES spdlog::spdlog)

bellows_library(emulation FOLDER emulation HEADERS playground_headers
  USES base nlohmann_json::nlohmann_json PkgConfig::httplib spdlog::spdlog)
target_include_directories(emulation PUBLIC ${PROJECT_SOURCE_DIR})

bellows_library(arm_emulator FOLDER azure HEADERS playground_headers USES emulation)

bellows_library(playground_library FOLDER . EXCEPT "(azure|emulation)" HEADERS playground_headers
  USES kube PkgConfig::re2 pugixml::pugixml arm_emulator)
add_library(playground ALIAS playground_library)
target_include_directories(playground_library PUBLIC ${PROJECT_SOURCE_DIR})
set_property(SOURCE host/bellows.cc capi/definitions.cc plugin/plugin.cc PROPERTY COMPILE_DEFINITIONS
  BELLOWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" BELLOWS_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_executable(demo demo/main.cc)
target_link_libraries(demo PRIVATE playground)
target_precompile_headers(demo REUSE_FROM playground_headers)
