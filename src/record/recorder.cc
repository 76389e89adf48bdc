#include "record/recorder.h"

#include <cstring>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "record/format.h"

namespace bellows::record {
namespace {

namespace fs = std::filesystem;

std::string bytes_at(const std::string& path, std::ios::seekdir end, std::streamsize count) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(count, '\0');
  file.seekg(end == std::ios::end ? -count : 0, end).read(bytes.data(), count);
  bytes.resize(file.gcount());
  return bytes;
}

Result<> set_aside(const std::string& path) {
  std::error_code error;
  if (!fs::exists(path, error)) return {};
  const bool is_file = fs::is_regular_file(path, error);
  const std::string head = is_file ? bytes_at(path, std::ios::beg, kMagic.size()) : "";
  if (!is_file || !kMagic.starts_with(head)) {
    return invalid("{} is there already, and is not a recording", path);
  }
  if (head.empty()) return {};

  const std::string closed = Encoder::last_frame(false);
  const std::string tail = bytes_at(path, std::ios::end, std::ssize(closed));
  std::string aside = path + ".previous";
  if (tail != closed && tail != Encoder::last_frame(true)) {
    aside = path + (fs::exists(path + ".first-crash", error) ? ".last-crash" : ".first-crash");
  }
  fs::rename(path, aside, error);
  if (error) return invalid("cannot move {} to {}: {}", path, aside, error.message());
  spdlog::info("The last recording is now {}", aside);
  return {};
}

}  // namespace

Recorder::Recorder(const RecordOptions& where, const Options& options, const ProviderTraits& traits)
    : path_(where.path), room_(where.max_mib * kMiB - std::ssize(Encoder::last_frame(true))) {
  if (path_.empty()) return;
  opened_ = open();
  write(fmt::format("{}{}", kMagic, kVersionLine));
  add(Started{BELLOWS_VERSION, options, traits});
}

Result<> Recorder::open() {
  if (Result<> moved = set_aside(path_); !moved) return moved;
  const int file = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return invalid("cannot write {}: {}", path_, std::strerror(errno));
  file_.reset(::fdopen(file, "w"));
  return {};
}

void Recorder::observed(const Input& input) {
  if (file_) add(Observed{input});
}

void Recorder::stepping(Instant now) { add(Stepped{now}); }

void Recorder::decided(const Decisions& decisions) {
  if (file_) add(Decided::of(decisions));
}

void Recorder::finished(ActionId id, const Outcome& outcome) {
  if (file_) add(Finished{id, outcome});
}

void Recorder::add(const Entry& entry) {
  if (!file_) return;
  const std::string frame = encoder_.frame(entry);
  if (std::ssize(frame) <= room_) return write(frame);
  spdlog::warn("{} has reached --record-max-size, so the recording ends here", path_);
  close(true);
}

void Recorder::write(std::string_view bytes) {
  if (!file_) return;
  room_ -= std::ssize(bytes);
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0) {
    spdlog::warn("The recording ends here: cannot write {}: {}", path_, std::strerror(errno));
    file_.reset();
  }
}

void Recorder::close(bool is_full) {
  write(Encoder::last_frame(is_full));
  file_.reset();
  encoder_ = {};
}

}  // namespace bellows::record
