#include "daemon/ui/assets.h"

#include <algorithm>
#include <array>

namespace bellows {
namespace {

struct Asset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kAssets{
#include <page_assets.inc>
};

// The browser itself then refuses markup from a string, and anything from another host.
constexpr std::string_view kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

std::string_view type_of(std::string_view name) {
  return name.ends_with(".js")    ? "text/javascript"
         : name.ends_with(".css") ? "text/css"
         : name.ends_with(".svg") ? "image/svg+xml"
                                  : "text/html";
}

}  // namespace

std::optional<Page> find_asset(std::string_view path) {
  const auto* asset = std::ranges::find(kAssets, path == "/" ? "/index.html" : path, &Asset::name);
  if (asset == kAssets.end()) return std::nullopt;
  return Page{.content_type = fmt::format("{}; charset=utf-8", type_of(asset->name)),
              .body = std::string(asset->text),
              .headers = {{"Content-Security-Policy", std::string(kPolicy)}}};
}

}  // namespace bellows
