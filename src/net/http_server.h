#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "net/event_loop.h"

namespace bellows {

struct PageRequest {
  std::string path;
  std::map<std::string, std::string> query;
  std::string host;  // The Host header.
};

struct Page {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

// Serves GET and HEAD on a few threads of its own, until it is destroyed. Slow or large requests
// are dropped.
class HttpServer {
 public:
  // Called on the server's threads, so it may touch no Symbol.
  using Handler = std::function<Page(const PageRequest&)>;

  // The address is "host:port", "[v6]:port" or ":port" for every interface. Port 0 picks one.
  static Result<std::unique_ptr<HttpServer>> listen(std::string_view address, Handler handler);
  ~HttpServer();

  int port() const;

 private:
  struct Parts;
  explicit HttpServer(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
