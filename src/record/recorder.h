#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "record/encoder.h"

namespace bellows::record {

struct RecordOptions {
  std::string path;  // Empty for no recording.
  int max_mib = 256;
};

// Writes what one core is told, each entry before the core sees it, so that a crash loses nothing.
// It stops for good at the bound, since an exact replay needs all from the start, or when a write
// fails.
class Recorder {
 public:
  // An earlier recording moves to PATH.previous or, if it was never closed, to PATH.first-crash
  // when that is free and else to PATH.last-crash. Any other file at the path is an error.
  Recorder(const RecordOptions& where, const Options& options, const ProviderTraits& traits);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { close(false); }

  const Result<>& opened() const { return opened_; }

  void observed(const Input& input);
  void stepping(Instant now);
  void decided(const Decisions& decisions);
  void finished(ActionId id, const Outcome& outcome);

 private:
  Result<> open();
  void add(const Entry& entry);
  void write(std::string_view bytes);
  void close(bool is_full);

  std::string path_;
  Result<> opened_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::int64_t room_ = 0;
  Encoder encoder_;
};

}  // namespace bellows::record
