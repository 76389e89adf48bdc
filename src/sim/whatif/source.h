#pragma once

#include "record/recording.h"
#include "sim/whatif/groups_file.h"
#include "sim/whatif/manifests.h"

namespace bellows::sim::whatif {

// What the paths of a command line hold: manifests, or one recording.
class Source {
 public:
  // A path is a file, a folder with its .yaml, .yml and .json files, or - for standard input.
  // A folder's files that are in `others` are left out.
  static Result<Source> read(std::span<const std::string> paths,
                             std::span<const std::string> others);

  const record::Recording* recording() const { return recording_ ? &*recording_ : nullptr; }

  struct Question {
    const GroupsFile* groups = nullptr;
    const GroupsFile* load = nullptr;
    std::optional<Duration> length;
    std::optional<Instant> start;  // For manifests.
  };
  Result<World> world(const Question& question) const;

 private:
  Result<> add_file(const std::string& path);

  std::vector<Manifest> manifests_;
  std::string recording_name_;
  std::unique_ptr<const std::string> recording_bytes_;
  std::optional<record::Recording> recording_;
};

}  // namespace bellows::sim::whatif
