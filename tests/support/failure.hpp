#pragma once
#include <gmock/gmock.h>

#include <string>

namespace whorl::test {
/// Matches a function that throws `Exception` with `text` in its message.
template <class Exception>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}
}  // namespace whorl::test
