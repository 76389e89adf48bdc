#include <cstdio>
#include <span>

#include "playground/demo/stage.h"

namespace {

using namespace bellows::playground;

struct Story {
  std::string_view name;
  void (*tell)(Stage&);
};

// The first is the default.
constexpr std::array kStories = {Story{"azure", tell_azure_story},
                                 Story{"clusterapi", tell_cluster_api_story}};

int usage() {
  fmt::print(stderr, "usage: demo [--keep] [STORY]\nStories:");
  for (const Story& story : kStories) fmt::print(stderr, " {}", story.name);
  fmt::print(stderr, "\n--keep leaves the cluster and bellows running afterwards.\n");
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  bool keep = false;
  const Story* story = kStories.data();
  for (const std::string_view argument : std::span(argv, argc).subspan(1)) {
    if (argument == "--keep") {
      keep = true;
    } else if (story = std::ranges::find(kStories, argument, &Story::name);
               story == kStories.end()) {
      return usage();
    }
  }
  try {
    fmt::print("Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager.\n");
    std::fflush(stdout);
    Stage stage(keep);
    story->tell(stage);
    return 0;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "\nThe demo failed: {}\n", failure.what());
    return 1;
  }
}
