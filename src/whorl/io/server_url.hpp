#pragma once
#include <optional>
#include <string>

namespace whorl::io {
/// The parts of scheme://user:password@host:port/path, with percent escapes undone.
struct ServerUrl {
  /// Nothing if it is no URL, or has a query.
  [[nodiscard]] static std::optional<ServerUrl> parse(const std::string& text);

  std::string scheme;  ///< In lower case.
  std::string user;
  std::string password;
  std::string host;
  int port = -1;
  std::string path;
};
}  // namespace whorl::io
