#include "model/identity.h"

namespace bellows {
namespace {

constexpr std::string_view kLayout = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

int hex_digit(char letter) {
  if (letter >= '0' && letter <= '9') return letter - '0';
  if (letter >= 'a' && letter <= 'f') return letter - 'a' + 10;
  return letter >= 'A' && letter <= 'F' ? letter - 'A' + 10 : -1;
}

}  // namespace

Result<Uid> Uid::parse(std::string_view text) {
  unsigned __int128 bits = 0;
  bool valid = text.size() == kLayout.size();
  for (std::size_t i = 0; valid && i < text.size(); ++i) {
    const int digit = hex_digit(text[i]);
    valid = kLayout[i] == '-' ? text[i] == '-' : digit >= 0;
    if (digit >= 0) bits = bits << 4 | static_cast<unsigned>(digit);
  }
  if (!valid) return invalid("\"{}\" is not a UUID", text);
  return Uid{static_cast<std::uint64_t>(bits >> 64), static_cast<std::uint64_t>(bits)};
}

std::string Uid::text() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xffff,
                     high & 0xffff, low >> 48, low & 0xffff'ffff'ffff);
}

}  // namespace bellows
