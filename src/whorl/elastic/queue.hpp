#pragma once
#include <fmt/format.h>

#include "whorl/elastic/redis.hpp"

namespace whorl::elastic {
/// Who speaks, and of what. Rounds count from 1.
struct Subject {
  std::string job;
  std::string worker = {};
  std::size_t round = 0;
};

/// The words that script.cpp gives back. The first says what the others are.
struct Answer {
  [[nodiscard]] bool is(std::string_view kind) const { return !words.empty() && words[0] == kind; }
  [[nodiscard]] const std::string& text(std::size_t at) const { return words.at(at); }
  [[nodiscard]] std::size_t number(std::size_t at) const { return std::stoull(words.at(at)); }

  Redis::Words words;
};

class Queue {
 public:
  Queue(const std::string& url, Redis::Outage outage) : redis_(url, std::move(outage)) {}

  /// Calls the script's function of that name. Flags become 0 or 1.
  template <class... Arguments>
  Answer ask(std::string_view operation, const Subject& subject, const Arguments&... arguments) {
    return ask_with(operation, subject, {word_of(arguments)...});
  }
  Answer ask_with(std::string_view operation, const Subject& subject, Redis::Words arguments);
  /// Until there is news since an answer of "wait", or for about a tenth of a second.
  void wait_after(const Answer& answer);

 private:
  template <class Value>
  static std::string word_of(const Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      return value ? "1" : "0";
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      return std::string(value);  // fmt would pass an empty view's null pointer to memmove.
    } else {
      return fmt::to_string(value);
    }
  }

  Redis redis_;
};

/// 16 random hexadecimal digits, which jobs and workers go by.
[[nodiscard]] std::string new_name();
[[nodiscard]] bool is_a_name(std::string_view text);
}  // namespace whorl::elastic
