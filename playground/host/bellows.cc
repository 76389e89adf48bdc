#include "playground/host/bellows.h"

#include <csignal>

#include "base/text.h"

namespace bellows::playground {
namespace {

Arguments with_address(Arguments arguments, const std::string& address) {
  arguments.push_back("--address=" + address);
  return arguments;
}

}  // namespace

Path bellows_binary() { return Path(BELLOWS_BINARY_DIR) / "bellows"; }

Bellows::Bellows(Arguments arguments, Environment environment, const Path& program)
    : Process({program, with_address(std::move(arguments), address()), std::move(environment)}) {}

HttpResponse Bellows::get(const std::string& path) const {
  EventLoop loop;
  HttpClient http(loop);
  return loop.run(http.send({.url = "http://" + address() + path})).value_or(HttpResponse());
}

std::optional<double> Bellows::metric(std::string_view series) const {
  const std::string page = get("/metrics").body;
  std::optional<double> sum;
  for (const std::string_view line : split(page, '\n')) {
    if (!line.starts_with(series) || line.find_first_of(" {,}", series.size()) != series.size()) {
      continue;
    }
    sum = sum.value_or(0) + must(parse_number(line.substr(line.rfind(' ') + 1)));
  }
  return sum;
}

std::optional<int> Bellows::stop() {
  signal(SIGTERM);
  return wait();
}

Arguments quick_scale_down() {
  return {"--scan-interval=1s",
          "--scale-down-unneeded-time=1s",
          "--scale-down-delay-after-add=1s",
          "--scale-down-delay-after-failure=1s",
          "--unremovable-node-recheck-timeout=1s",
          "--node-delete-delay-after-taint=200ms"};
}

}  // namespace bellows::playground
