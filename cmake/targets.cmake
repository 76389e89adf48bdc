# Precompiles the outside headers that most files of one kind include.
function(bellows_headers name)
  cmake_parse_arguments(ARG "" "" "HEADERS;USES" ${ARGN})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cc CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cc)
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARG_USES})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <chrono> <expected> <functional> <map> <memory> <optional> <set> <span> <string>
    <variant> <vector> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <absl/container/inlined_vector.h> <absl/container/node_hash_map.h> <fmt/format.h>
    ${ARG_HEADERS})
endfunction()

set(SHELL_HEADERS <coroutine> <filesystem> <nlohmann/json.hpp> <spdlog/spdlog.h>)
bellows_headers(core_headers)
bellows_headers(shell_headers HEADERS ${SHELL_HEADERS} USES spdlog::spdlog)

# A static library of every source file in a folder and below it, apart from main.cc.
function(bellows_library name)
  cmake_parse_arguments(ARG "" "FOLDER;HEADERS;EXCEPT" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_FOLDER}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/${ARG_EXCEPT}/[^/]*$")
  endif()
  if(NOT sources)
    set(sources ${PROJECT_BINARY_DIR}/core_headers.cc)
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  target_precompile_headers(${name} REUSE_FROM ${ARG_HEADERS})
endfunction()

# Writes a folder's files as the C++ list `Asset{"/name", "text"}, ...`, for the target to include.
function(bellows_embed target folder output)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND assets "Asset{\"/${name}\", R\"asset(${text})asset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${output} CONTENT "@assets@" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
