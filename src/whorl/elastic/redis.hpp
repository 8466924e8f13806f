#pragma once
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "whorl/io/server_url.hpp"

struct redisContext;  // NOLINT(readability-identifier-naming): it is hiredis's.

namespace whorl::elastic {
/// A connection to Redis or Valkey, for any thread. It outlasts the server's restarts by sending a
/// command again, so each must bear being carried out twice.
class Redis {
 public:
  using Words = std::vector<std::string>;
  /// Called between tries, with what is wrong. Once in an outage that lasts, it `is_worth_telling`.
  /// It may throw.
  using Outage = std::function<void(const std::string& cause, bool is_worth_telling)>;

  /// Throws UsageError for a wrong URL, and Error if the server refuses or stays away for 3 s.
  Redis(const std::string& url, Outage outage);
  ~Redis();

  /// The strings and numbers of the reply, at whatever depth. Throws Error for the server's errors.
  Words call(const Words& command);

 private:
  struct Unreachable;
  void connect();
  Words send(const Words& command);

  io::ServerUrl address_;
  std::string name_;
  Outage outage_;
  std::mutex mutex_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> connection_;
};
}  // namespace whorl::elastic
