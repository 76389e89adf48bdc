#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "playground/cluster/control_plane.h"
#include "playground/cluster/kubelets.h"
#include "playground/demo/picture.h"
#include "playground/host/bellows.h"

namespace bellows::playground {

// Where a story is told: a cluster, bellows, and a transcript of what both do. On a terminal the
// nodes are drawn live under the transcript; elsewhere they are printed at the end of each scene.
class Stage {
 public:
  explicit Stage(bool keep_running);

  ControlPlane plane;
  Api& api = plane.api();
  Kubelets kubelets{plane.kubeconfig()};

  // Adds --kubeconfig. Its log joins the transcript.
  void start_bellows(Arguments arguments, Environment environment = {});
  Bellows& bellows() { return *bellows_; }

  void scene(std::string_view title);
  void say(std::string_view text);

  // Shows the cluster until the claim holds, and then states it. Throws if it never does.
  void expect(std::string_view claim, const std::function<bool()>& holds);
  void watch_for(Duration span);
  const Picture& picture() const { return picture_; }  // As last shown.

  // A story's last call, while its stand-ins still run: stops bellows, or serves until interrupted.
  void finish();

 private:
  void refresh();
  void relay_log();
  void print(std::string_view line);
  void print_timed(std::string_view source, std::string_view text);
  void close_scene();
  void erase_panel();

  bool keep_running_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Port page_port_;
  std::optional<Bellows> bellows_;
  std::size_t log_relayed_ = 0;
  Picture picture_;
  std::size_t panel_height_ = 0;
  bool in_scene_ = false;
};

// The stories.
void tell_azure_story(Stage& stage);
void tell_cluster_api_story(Stage& stage);

}  // namespace bellows::playground
