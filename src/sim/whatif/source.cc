#include "sim/whatif/source.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "net/file.h"
#include "sim/whatif/recorded.h"

namespace bellows::sim::whatif {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestManifest = std::size_t{256} << 20;
constexpr std::size_t kLargestRecording = std::size_t{4} << 30;
constexpr Duration kJobRunTime = 10min;
constexpr Instant kMonday{1'799'020'800s};  // 2027-01-04, at midnight.

Result<std::set<std::string>> files_in(const std::string& folder,
                                       std::span<const std::string> others) {
  std::set<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    const std::string ending = lower(path.extension().string());
    const auto is_it = [&](const std::string& other) {
      std::error_code ignored;
      return fs::equivalent(path, other, ignored);
    };
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((ending == ".yaml" || ending == ".yml" || ending == ".json") &&
               std::ranges::none_of(others, is_it)) {
      files.insert(path);
    }
  }
  if (error) return invalid("{}: {}", folder, error.message());
  if (files.empty()) return invalid("{}: it has no .yaml, .yml or .json file", folder);
  return files;
}

void time_jobs(World& world) {
  std::set<std::string> assumed;
  for (Load& load : world.loads) {
    if (load.app.traits.owner_kind != WorkloadKind::kJob || load.app.lifetime) continue;
    load.app.lifetime = kJobRunTime;
    if (load.app.replicas > 0 || load.schedule || !load.replicas.empty()) assumed.insert(load.name);
  }
  if (assumed.empty()) return;
  world.notes.push_back(
      fmt::format("With no run-time in the load, the pods of these Jobs run 10m: {}.",
                  some_of({assumed.begin(), assumed.end()})));
}

}  // namespace

Result<Source> Source::read(std::span<const std::string> paths,
                            std::span<const std::string> others) {
  Source source;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const auto files = fs::is_directory(path, ignored) ? files_in(path, others) : std::set{path};
    if (!files) return std::unexpected(files.error());
    for (const std::string& file : *files) {
      if (Result<> added = source.add_file(file); !added) return std::unexpected(added.error());
    }
  }
  if (source.recording_ && paths.size() > 1) {
    return invalid("{} is a recording, which goes with no other file", source.recording_name_);
  }
  return source;
}

Result<> Source::add_file(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  Result<std::string> text = read_file(path == "-" ? "/dev/stdin" : path, kLargestRecording);
  if (!text) return invalid("{}", text.error().message);
  if (record::is_recording(*text)) {
    recording_.reset();
    recording_name_ = name;
    recording_bytes_ = std::make_unique<const std::string>(*std::move(text));
    Result<record::Recording> opened = record::Recording::open(*recording_bytes_);
    if (!opened) return within(name, opened.error());
    recording_ = *std::move(opened);
    return {};
  }
  if (text->size() > kLargestManifest) {
    return invalid("{}: larger than the limit of {} MiB", name, kLargestManifest >> 20);
  }
  Result<std::vector<Manifest>> manifests = parse_manifests(name, *text);
  if (!manifests) return std::unexpected(manifests.error());
  std::ranges::move(*manifests, std::back_inserter(manifests_));
  return {};
}

Result<World> Source::world(const Question& question) const {
  Result<World> world = recording_ ? world_of(*recording_) : world_of(manifests_);
  if (!world) return recording_ ? within(recording_name_, world.error()) : world;
  if (!recording_) world->start = question.start.value_or(kMonday);
  world->length = question.length.value_or(world->length);

  Result<> applied =
      question.groups != nullptr ? apply_groups(question.groups->groups, *world) : Result<>();
  if (applied && !recording_ && world->loads.empty()) {
    applied = invalid("the files have no Deployment, StatefulSet, DaemonSet, Job, CronJob or Pod");
  }
  if (applied && question.load != nullptr) applied = apply_load(question.load->load, *world);
  if (!applied) return std::unexpected(applied.error());
  if (world->groups.empty() && world->other_nodes.empty()) {
    return invalid("there is no group and no Node; describe the groups in a file for --groups");
  }

  if (!recording_) time_jobs(*world);
  if (!world->other_nodes.empty()) {
    world->notes.push_back(fmt::format(
        "{} in no group: they run pods, stay, and are not in the figures of nodes or cost.",
        counted(std::ssize(world->other_nodes), "Node")));
  }
  make_whole(*world);
  return world;
}

}  // namespace bellows::sim::whatif
