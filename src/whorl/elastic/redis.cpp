#include "whorl/elastic/redis.hpp"

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <array>
#include <span>
#include <thread>
#include <utility>

#include "whorl/core/error.hpp"

namespace whorl::elastic {
namespace {
constexpr int usual_port = 6379;
constexpr timeval patience{.tv_sec = 10, .tv_usec = 0};

io::ServerUrl address_of(const std::string& url) {
  auto address = io::ServerUrl::parse(url);
  if (address && address->scheme == "rediss")
    throw UsageError("--queue has no TLS; use a private network, or a tunnel such as stunnel");
  if (!address || (address->scheme != "redis" && address->scheme != "valkey") ||
      address->host.empty() || address->port > UINT16_MAX ||
      address->path.find_first_not_of("0123456789", 1) != std::string::npos)
    throw UsageError(
        "--queue takes redis://HOST[:PORT][/DATABASE]; a password is best put in REDISCLI_AUTH, "
        "and "
        "in the URL its signs need percent escapes");
  if (address->port < 0) address->port = usual_port;
  // As redis-cli reads them.
  if (url.find(":@") == std::string::npos && address->password.empty())
    std::swap(address->user, address->password);
  if (const char* const password = std::getenv("REDISCLI_AUTH");
      password != nullptr && address->password.empty())
    address->password = password;
  return *address;
}

void add_words(const redisReply& reply, Redis::Words& words) {
  if (reply.type == REDIS_REPLY_INTEGER) words.push_back(std::to_string(reply.integer));
  if (reply.type == REDIS_REPLY_STRING) words.emplace_back(reply.str, reply.len);
  for (const redisReply* part : std::span(reply.element, reply.elements)) add_words(*part, words);
}

/// The server is starting, busy, being replaced, or short of memory or disk.
bool may_pass(std::string_view error) {
  return std::ranges::any_of(
      std::array{"LOADING", "BUSY", "READONLY", "MASTERDOWN", "OOM", "MISCONF"},
      [&](const char* word) { return error.starts_with(word); });
}
}  // namespace

struct Redis::Unreachable : Error {
  using Error::Error;
};

Redis::Redis(const std::string& url, Outage outage)
    : address_(address_of(url)),
      name_(fmt::format("the queue at {}:{}", address_.host, address_.port)),
      outage_(std::move(outage)),
      connection_(nullptr, redisFree) {
  // The server may be restarting just now, but a wrong address should not take long to show.
  using namespace std::chrono_literals;
  for (const auto end = std::chrono::steady_clock::now() + 3s;; std::this_thread::sleep_for(50ms)) {
    try {
      connect();
      return;
    } catch (const Unreachable&) {
      if (std::chrono::steady_clock::now() > end) throw;
    }
  }
}

Redis::~Redis() = default;

void Redis::connect() {
  connection_.reset(redisConnectWithTimeout(address_.host.c_str(), address_.port, patience));
  if (!connection_) throw std::bad_alloc();
  if (connection_->err != 0 || redisSetTimeout(connection_.get(), patience) != REDIS_OK)
    throw Unreachable(fmt::format("cannot reach {}: {}", name_, connection_->errstr));
  if (!address_.user.empty()) {
    send({"AUTH", address_.user, address_.password});
  } else if (!address_.password.empty()) {
    send({"AUTH", address_.password});
  }
  send({"SELECT", address_.path.size() > 1 ? address_.path.substr(1) : "0"});
}

Redis::Words Redis::send(const Words& command) {
  std::vector<const char*> starts;
  std::vector<std::size_t> lengths;
  for (const std::string& word : command)
    starts.push_back(word.data()), lengths.push_back(word.size());
  const std::unique_ptr<redisReply, void (*)(void*)> reply(
      static_cast<redisReply*>(redisCommandArgv(connection_.get(), static_cast<int>(command.size()),
                                                starts.data(), lengths.data())),
      freeReplyObject);
  if (!reply) throw Unreachable(fmt::format("cannot reach {}: {}", name_, connection_->errstr));
  if (reply->type == REDIS_REPLY_ERROR) {
    const std::string_view error(reply->str, reply->len);
    if (error.starts_with("NOAUTH"))
      throw Error(name_ + " needs a password; set REDISCLI_AUTH to it");
    const std::string message = fmt::format("{} says: {}", name_, error);
    may_pass(error) ? throw Unreachable(message) : throw Error(message);
  }
  Words words;
  add_words(*reply, words);
  return words;
}

Redis::Words Redis::call(const Words& command) {
  const std::scoped_lock lock(mutex_);
  const auto patient_until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool has_told = false;
  for (std::size_t tries = 1;; ++tries) {
    try {
      if (!connection_) connect();
      return send(command);
    } catch (const Unreachable& error) {
      connection_.reset();
      outage_(error.what(),
              std::chrono::steady_clock::now() > patient_until && !std::exchange(has_told, true));
      std::this_thread::sleep_for(
          std::chrono::milliseconds(std::min<std::size_t>(20 * tries, 500)));
    }
  }
}
}  // namespace whorl::elastic
