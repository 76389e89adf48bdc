#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bellows::playground {

using Path = std::filesystem::path;

std::string read_text(const Path& file);  // Empty if there is no such file.

// A private folder that is removed with this object, or when the process dies in any way.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const Path& path() const { return path_; }

  // Replaces the file in one step, and returns its path.
  Path write(std::string_view name, std::string_view text) const;

 private:
  Path path_;
  int janitor_ = 0;
  int lifeline_ = -1;
};

// A loopback port that no other run is handed while this object lives. A server that sets
// SO_REUSEADDR or SO_REUSEPORT can listen on it, as often as it restarts.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  int number() const { return number_; }
  std::string address() const;  // "127.0.0.1:41234"

 private:
  int socket_ = -1;
  int number_ = 0;
};

}  // namespace bellows::playground
