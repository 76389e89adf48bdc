#include "playground/demo/stage.h"

#include <cstdio>

#include <unistd.h>

#include "base/text.h"

namespace bellows::playground {
namespace {

// A line of bellows' log without its time and, if it is only information, its level.
std::string_view gist(std::string_view line) {
  for (const std::string_view level : {"Z INFO ", "Z "}) {
    const std::size_t found = line.substr(0, 32).find(level);
    if (found != std::string_view::npos) return trim(line.substr(found + level.size()));
  }
  return line;
}

// Events report each step as it begins and again as it ends. The transcript needs it once.
bool is_echo(std::string_view line) {
  return std::ranges::any_of(std::array{" size set to ", "marked the node as", "node removed by",
                                        "Scale-down: empty node", "Scale-down: node "},
                             [&](std::string_view phrase) { return line.contains(phrase); });
}

}  // namespace

Stage::Stage(bool keep_running)
    : keep_running_(keep_running), on_terminal_(isatty(STDOUT_FILENO) != 0) {}

void Stage::start_bellows(Arguments arguments, Environment environment) {
  print("  $ bellows");
  for (const std::string& argument : arguments) print("      " + argument);
  arguments.push_back("--kubeconfig=" + plane.kubeconfig().string());
  arguments.push_back("--ui-address=" + page_port_.address());
  bellows_.emplace(std::move(arguments), std::move(environment));
  say(fmt::format("Its status page is at http://{}", page_port_.address()));
  log_relayed_ = 0;
}

void Stage::scene(std::string_view title) {
  close_scene();
  in_scene_ = true;
  print(on_terminal_ ? fmt::format("\n\033[1m{}\033[0m", title) : fmt::format("\n== {}", title));
}

void Stage::say(std::string_view text) { print(fmt::format("  {}", text)); }

void Stage::expect(std::string_view claim, const std::function<bool()>& holds) {
  const bool happened = wait_until([&] {
    refresh();
    return holds();
  });
  if (!happened) give_up("this did not happen: {}\n{}", claim, plane.logs());
  refresh();
  print_timed("✓", claim);
}

void Stage::watch_for(Duration span) {
  std::ignore = holds_for(span, [&] {
    refresh();
    return true;
  });
}

void Stage::finish() {
  close_scene();
  if (keep_running_) {
    print("\nThe playground stays up until you press Ctrl-C. In another terminal:");
    say(fmt::format("export KUBECONFIG={}", plane.kubeconfig().string()));
    say(fmt::format("{} scale deployment web --replicas=50", find_tool("kubectl").string()));
    say(fmt::format("curl http://{}/metrics", bellows_->address()));
    say(fmt::format("open http://{}", page_port_.address()));
    watch_for(Duration::max());
  }
  const Usage usage = bellows_->usage();
  if (bellows_->stop() != 0) give_up("bellows did not stop cleanly\n{}", bellows_->tail(20));
  print(fmt::format("\nDone. bellows used {} ms of CPU and at most {} MiB.", usage.cpu / 1ms,
                    usage.peak_bytes >> 20));
}

void Stage::refresh() {
  relay_log();
  if (Result<Picture> next = Picture::take(api)) {
    for (const auto& [name, node] : next->nodes) {
      const auto before = picture_.nodes.find(name);
      if (before == picture_.nodes.end() || before->second.state != node.state) {
        print_timed("cluster", fmt::format("{} is {}", name, node.state));
      }
    }
    for (const auto& [name, node] : picture_.nodes) {
      if (!next->nodes.contains(name)) print_timed("cluster", name + " is gone");
    }
    if (!on_terminal_ && next->waiting != picture_.waiting) print_timed("cluster", next->summary());
    picture_ = std::move(*next);
  }
  if (!on_terminal_) return;
  erase_panel();
  const std::vector<std::string> lines = picture_.lines();
  // Without wrapping, each line takes one row, so that the panel can be erased.
  fmt::print("\033[?7l\n");
  for (const std::string& line : lines) fmt::print("  {}\n", line);
  fmt::print("\033[?7h");
  std::fflush(stdout);
  panel_height_ = lines.size() + 1;
}

void Stage::relay_log() {
  if (!bellows_) return;
  const bool running = bellows_->running();
  const std::string log = bellows_->log();
  for (std::size_t end = 0; (end = log.find('\n', log_relayed_)) != std::string::npos;) {
    const std::string_view line = std::string_view(log).substr(log_relayed_, end - log_relayed_);
    if (!is_echo(line)) print_timed("bellows", gist(line));
    log_relayed_ = end + 1;
  }
  if (!running) give_up("bellows ended with status {}", *bellows_->wait());
}

void Stage::print(std::string_view line) {
  erase_panel();
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void Stage::print_timed(std::string_view source, std::string_view text) {
  const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - began_;
  print(fmt::format("  {:5.1f}s  {:7}  {}", passed.count(), source, text));
}

void Stage::close_scene() {
  if (!std::exchange(in_scene_, false)) return;
  print("");
  for (const std::string& line : picture_.lines()) say(line);
}

void Stage::erase_panel() {
  if (panel_height_ > 0) fmt::print("\033[{}F\033[J", std::exchange(panel_height_, 0));
}

}  // namespace bellows::playground
