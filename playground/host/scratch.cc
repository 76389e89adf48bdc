#include "playground/host/scratch.h"

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "playground/host/wait.h"

namespace bellows::playground {

std::string read_text(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

// A janitor waits on a pipe that only this process can write to. The pipe closes however the
// process ends, which no destructor or signal handler could promise.
TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "bellows-XXXXXX";
  std::array<int, 2> ends{};
  if (mkdtemp(name.data()) == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) {
    give_up("cannot create {}: {}", name, std::strerror(errno));
  }
  path_ = name;
  janitor_ = fork();
  if (janitor_ < 0) give_up("cannot fork: {}", std::strerror(errno));
  if (janitor_ == 0) {
    setsid();
    dup2(ends[0], STDIN_FILENO);
    close_range(STDOUT_FILENO, ~0U, 0);
    execl("/bin/sh", "sh", "-c", R"(read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; })",
          name.c_str(), nullptr);
    _exit(127);
  }
  close(ends[0]);
  lifeline_ = ends[1];
}

TempFolder::~TempFolder() {
  close(lifeline_);
  waitpid(janitor_, nullptr, 0);
}

Path TempFolder::write(std::string_view name, std::string_view text) const {
  const Path file = path_ / name;
  const Path draft = file.string() + ".draft";
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(draft, std::ios::binary) << text << std::flush)) {
    give_up("cannot write {}", draft.string());
  }
  std::filesystem::rename(draft, file);
  return file;
}

// The socket stays bound, so the kernel gives the port to nobody else, but it never listens.
Port::Port() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof local;
  auto* generic = reinterpret_cast<sockaddr*>(&local);
  const int on = 1;
  if (setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0 ||
      setsockopt(socket_, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) != 0) {
    give_up("cannot reserve a port: {}", std::strerror(errno));
  }
  number_ = ntohs(local.sin_port);
}

Port::~Port() { close(socket_); }

std::string Port::address() const { return fmt::format("127.0.0.1:{}", number_); }

}  // namespace bellows::playground
