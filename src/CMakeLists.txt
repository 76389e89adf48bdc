# The core only decides.
bellows_library(base FOLDER base HEADERS core_headers
  USES fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::strings absl::time)

bellows_library(model FOLDER model HEADERS core_headers USES base)

bellows_library(fit FOLDER fit HEADERS core_headers USES model)

bellows_library(plan FOLDER plan HEADERS core_headers USES fit PkgConfig::re2)

bellows_library(control FOLDER control HEADERS core_headers USES plan)

# The shell does the I/O.
bellows_library(net FOLDER net HEADERS shell_headers
  USES base CURL::libcurl OpenSSL::SSL PkgConfig::httplib spdlog::spdlog ZLIB::ZLIB)

bellows_library(kube FOLDER kube HEADERS shell_headers
  USES model net nlohmann_json::nlohmann_json simdjson::simdjson yaml-cpp)

bellows_library(cloud FOLDER cloud HEADERS shell_headers USES kube PkgConfig::re2 pugixml::pugixml)

bellows_library(sim FOLDER sim EXCEPT whatif HEADERS core_headers USES control)
add_executable(torture sim/torture/main.cc)
target_link_libraries(torture PRIVATE sim)

bellows_library(record FOLDER record HEADERS shell_headers USES control spdlog::spdlog)
set_source_files_properties(record/recorder.cc PROPERTIES
  COMPILE_DEFINITIONS BELLOWS_VERSION="${PROJECT_VERSION}")

bellows_library(whatif FOLDER sim/whatif HEADERS shell_headers USES sim record kube)

bellows_library(daemon FOLDER daemon HEADERS shell_headers USES record cloud prometheus-cpp::core)
bellows_embed(daemon daemon/ui/page page_assets.inc)

bellows_library(cli FOLDER cli HEADERS shell_headers USES daemon whatif)
target_compile_definitions(cli PRIVATE BELLOWS_VERSION="${PROJECT_VERSION}")

add_executable(bellows cli/main.cc)
target_link_libraries(bellows PRIVATE cli)
