#include "net/file.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include <iconv.h>

namespace bellows {

Result<std::string> read_bytes(const std::string& path, std::size_t limit) {
  const auto failure = [&] {
    const ErrorKind kind = errno == ENOENT ? ErrorKind::kNotFound : ErrorKind::kInvalid;
    return fail(kind, "{}: {}", path, std::strerror(errno));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return failure();

  std::string bytes;
  std::array<char, 16384> piece;
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    bytes.append(piece.data(), size);
    if (bytes.size() > limit) return invalid("{}: larger than the limit of {} bytes", path, limit);
  }
  if (std::ferror(file.get()) != 0) return failure();
  return bytes;
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  auto bytes = read_bytes(path, limit);
  if (!bytes) return bytes;
  if (bytes->starts_with("\xEF\xBB\xBF")) return bytes->substr(3);
  if (!bytes->starts_with("\xFF\xFE") && !bytes->starts_with("\xFE\xFF")) return bytes;

  std::string text(bytes->size() * 2, '\0');
  char* from = bytes->data();
  char* to = text.data();
  std::size_t unread = bytes->size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return invalid("{}: cannot be read as UTF-16; save it as UTF-8", path);
  text.resize(text.size() - room);
  return text;
}

}  // namespace bellows
