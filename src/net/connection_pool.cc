#include "net/connection_pool.h"

namespace bellows {

ConnectionPool::Ticket::Ticket(std::shared_ptr<ConnectionPool> owner, CURL* handle, bool streams)
    : pool(std::move(owner)), easy(handle), is_stream(streams), news(pool->loop_) {
  pool->tickets_[easy] = this;
  if (curl_multi_add_handle(pool->multi_, easy) != CURLM_OK) outcome = CURLE_FAILED_INIT;
}

ConnectionPool::Ticket::~Ticket() {
  curl_multi_remove_handle(pool->multi_, easy);
  pool->tickets_.erase(easy);
}

ConnectionPool::ConnectionPool(EventLoop& loop)
    : loop_(loop), timer_(loop), multi_(curl_multi_init()) {
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

ConnectionPool::~ConnectionPool() { curl_multi_cleanup(multi_); }

void ConnectionPool::give_up_if_silent(Instant since) {
  if (read_at_ > since) return;
  has_given_up_ = true;
  for (const auto& [easy, ticket] : tickets_) {
    if (!ticket->is_stream) continue;
    ticket->outcome = CURLE_OPERATION_TIMEDOUT;
    ticket->news.notify();
  }
}

int ConnectionPool::on_socket(CURL*, curl_socket_t socket, int what, void* self, void*) {
  auto& pool = *static_cast<ConnectionPool*>(self);
  if (what == CURL_POLL_REMOVE) {
    pool.sockets_.erase(socket);
    return 0;
  }
  const auto on_ready = [&pool, socket](SocketWatch::Ready ready) {
    const bool readable = ready == SocketWatch::Ready::kToRead;
    if (readable) pool.read_at_ = pool.loop_.now();
    pool.drive(socket, readable ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
  };
  SocketWatch& watch =
      pool.sockets_.try_emplace(socket, pool.loop_, socket, on_ready).first->second;
  watch.want((what & CURL_POLL_IN) != 0, (what & CURL_POLL_OUT) != 0);
  return 0;
}

int ConnectionPool::on_timer(CURLM*, long milliseconds, void* self) {
  auto& pool = *static_cast<ConnectionPool*>(self);
  const Duration wait = milliseconds < 0 ? kForever : std::chrono::milliseconds(milliseconds);
  pool.timer_.set(wait, [&pool] { pool.drive(CURL_SOCKET_TIMEOUT, 0); });
  return 0;
}

void ConnectionPool::drive(curl_socket_t socket, int events) {
  int count = 0;
  curl_multi_socket_action(multi_, socket, events, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    Ticket& ticket = *tickets_.at(message->easy_handle);
    ticket.outcome = message->data.result;
    ticket.news.notify();
  }

  // libcurl does not set its timer again for a deadline that it has already announced.
  long milliseconds = -1;
  if (!timer_.is_set()) curl_multi_timeout(multi_, &milliseconds);
  if (milliseconds >= 0) on_timer(multi_, milliseconds, this);
}

}  // namespace bellows
