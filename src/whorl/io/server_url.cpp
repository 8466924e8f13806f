#include "whorl/io/server_url.hpp"

#include <arrow/result.h>
#include <arrow/util/uri.h>

#include "whorl/core/words.hpp"

namespace whorl::io {
std::optional<ServerUrl> ServerUrl::parse(const std::string& text) {
  const auto uri = arrow::util::Uri::FromString(text);
  if (!uri.ok() || text.find_first_of("?#") != std::string::npos) return std::nullopt;
  return ServerUrl{ascii_lower(uri->scheme()),
                   uri->username(),
                   uri->password(),
                   uri->host(),
                   uri->port(),
                   uri->path()};
}
}  // namespace whorl::io
