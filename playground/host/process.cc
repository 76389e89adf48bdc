#include "playground/host/process.h"

#include <csignal>
#include <cstring>
#include <ctime>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

namespace bellows::playground {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Command& command) : name_(command.program.filename()) {
  if (access(command.program.c_str(), X_OK) != 0) {
    give_up("cannot run {}: {}", command.program.string(), std::strerror(errno));
  }
  Arguments words = command.arguments;
  words.insert(words.begin(), command.program);
  Environment environment = command.environment;
  environment.emplace("PATH", variable("PATH"));
  environment.emplace("HOME", folder_.path());
  std::vector<std::string> settings;
  for (const auto& [name, value] : environment) settings.push_back(name + "=" + value);
  const std::vector<char*> argv = pointers_to(words);
  const std::vector<char*> envp = pointers_to(settings);
  const Path output = folder_.path() / "output";
  const Path errors = folder_.path() / "errors";
  const pid_t parent = getpid();

  id_ = fork();
  if (id_ < 0) give_up("cannot fork: {}", std::strerror(errno));
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  setpgid(0, 0);  // Ctrl-C is for the parent, which then stops its children in order.
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(creat(output.c_str(), 0600), STDOUT_FILENO);
  dup2(creat(errors.c_str(), 0600), STDERR_FILENO);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  execve(argv[0], argv.data(), envp.data());
  _exit(127);
}

Process::~Process() {
  if (!status_) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  // Few tests look at how a child ended, and a race does not end it.
  if (const std::string said = errors(); said.contains("Sanitizer: ")) {
    fmt::print(stderr, "---- {} ----\n{}", name_, said);
    std::abort();
  }
#endif
}

void Process::signal(int number) {
  if (!status_) kill(id_, number);
}

std::optional<int> Process::wait(Duration limit) {
  const auto ended = [this] {
    int status = 0;
    if (!status_ && waitpid(id_, &status, WNOHANG) == id_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return status_.has_value();
  };
  return wait_until(ended, limit) ? status_ : std::nullopt;
}

std::string Process::output() const { return read_text(folder_.path() / "output"); }
std::string Process::errors() const { return read_text(folder_.path() / "errors"); }
std::string Process::log() const { return output() + errors(); }

std::string Process::tail(std::size_t lines) const {
  const std::string text = log();
  const std::vector<std::string_view> all = split(trim(text), '\n');
  std::string result = fmt::format("---- {} ----\n", name_);
  for (const std::string_view line : std::span(all).last(std::min(lines, all.size()))) {
    result += fmt::format("{}\n", line.substr(0, 400));
  }
  return result;
}

Usage Process::usage() const {
  clockid_t clock = 0;
  timespec used{};
  const std::string status = read_text(fmt::format("/proc/{}/status", id_));
  const std::size_t peak = status.find("VmHWM:");
  if (peak == std::string::npos || clock_getcpuclockid(id_, &clock) != 0 ||
      clock_gettime(clock, &used) != 0) {
    give_up("{} has ended\n{}", name_, tail(20));
  }
  return {.cpu = std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec),
          .peak_bytes = std::stoll(status.substr(peak + std::strlen("VmHWM:"))) * 1024};
}

Finished run(const Command& command) {
  Process process(command);
  const std::optional<int> status = process.wait();
  if (!status) give_up("{} did not end\n{}", command.program.string(), process.tail(20));
  return {*status, process.output(), process.errors()};
}

Path find_tool(std::string_view name) {
  std::string cache = variable("XDG_CACHE_HOME");
  if (cache.empty()) cache = variable("HOME") + "/.cache";
  const std::string folders =
      fmt::format("{}:{}:{}/bellows/bin", variable("KUBEBUILDER_ASSETS"), variable("PATH"), cache);
  for (const std::string_view folder : split(folders, ':')) {
    const Path program = Path(folder) / name;
    if (!folder.empty() && access(program.c_str(), X_OK) == 0) return program;
  }
  give_up("{} is not installed: run scripts/install-cluster-tools", name);
}

}  // namespace bellows::playground
