// `fuzzer` lists the targets. `fuzzer [LIBFUZZER FLAGS] FOLDER/TARGET` fuzzes one, with its corpus
// in that folder. `fuzzer FOLDER/TARGET/FILE` runs one input again.

#include <filesystem>
#include <fstream>

#include <spdlog/spdlog.h>

#include "tests/fuzz/targets.h"

namespace {

bool (*chosen)(const std::string& input) = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  spdlog::set_level(spdlog::level::off);
  const std::filesystem::path last = (*arguments)[*count - 1];
  const std::filesystem::path corpus = is_regular_file(last) ? last.parent_path() : last;
  for (const auto& target : bellows::fuzz::all_targets()) {
    if (*count == 1) fmt::print("{}\n", target.name);
    if (*count == 1 || corpus.filename() != target.name) continue;
    chosen = target.accepts;
    create_directories(corpus);
    for (std::size_t i = 0; i < target.seeds.size(); ++i) {
      std::ofstream(corpus / fmt::format("seed-{}", i), std::ios::binary) << target.seeds[i];
    }
    return 0;
  }
  if (*count > 1) fmt::print(stderr, "{} is not named after a target\n", corpus.string());
  std::exit(*count == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  chosen(std::string(bytes, size));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
