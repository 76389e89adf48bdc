#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "net/event_loop.h"

namespace bellows {

// How to reach a server and whom to trust. Connections are shared only between equal routes.
struct HttpRoute {
  std::string ca_pem;  // Empty for the system's roots.
  std::string cert_pem;
  std::string key_pem;
  std::string server_name;  // The name to ask for and verify, if not the URL's.
  bool insecure = false;
  std::string proxy;    // Empty to follow HTTPS_PROXY and NO_PROXY. Loopback never follows them.
  bool direct = false;  // Use no proxy at all.
  std::string socket;   // A Unix socket in place of the URL's host. "@name" is an abstract one.

  bool operator==(const HttpRoute&) const = default;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::map<std::string, std::string> headers;  // A line break in one fails the request.
  std::string body;
  HttpRoute route;
  Duration timeout = 30s;
  Duration silence_limit = kForever;  // The longest wait for the next bytes.
  std::size_t max_body = std::size_t{64} << 20;
  bool passes_fence = false;  // See HttpClient::allow_writes_until.
  bool is_report = false;     // A write that does no harm if it lands late.
  bool is_sent_once = false;  // Otherwise it is sent again if a reused connection closes on it.

  // If set, a 2xx response goes here instead of into the body: an empty piece when the headers
  // are in, then the bytes as they arrive. Returning false ends the request, with success.
  std::function<bool(std::string_view bytes)> on_data;
};

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  std::string_view header(const std::string& lower_case_name) const;  // Empty if absent.
};

// The code of an Error when the server cannot have seen the request.
inline constexpr std::string_view kNotSent = "NotSent";

// HTTP/2 where the server offers it, on shared connections. It verifies TLS, and follows no
// redirect. After a time-out it trusts that connection no more. It must outlive its requests.
class HttpClient {
 public:
  explicit HttpClient(EventLoop& loop);
  ~HttpClient();

  // One attempt. Any status is a success; no answer is kUnavailable. Errors never quote a header.
  Task<Result<HttpResponse>> send(HttpRequest request);

  // From then on only GET requests are sent, and those that pass the fence. This is what keeps a
  // standby from writing, and a leader whose Lease runs out.
  void allow_writes_until(Instant deadline);

  // When a fenced write, other than a report, was last sent and then lost or cancelled. The server
  // may yet carry it out.
  Instant last_unanswered_write() const;

  EventLoop& loop() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
