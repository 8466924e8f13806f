#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/core/range.hpp"

namespace whorl::sql {
/// A node of PostgreSQL's parse tree, with its names. A member that isn't there is an empty node.
struct Syntax {
  [[nodiscard]] const Syntax& operator[](std::string_view key) const;
  explicit operator bool() const { return is_present; }
  /// In bytes, or -1.
  [[nodiscard]] long location() const;
  /// Of a list of names.
  [[nodiscard]] std::string last_name() const { return items.back()["sval"].text; }

  bool is_present = false;
  std::string kind;  ///< Such as SelectStmt.
  std::string text;
  long number = 0;
  std::vector<Syntax> items;      ///< Of a list, or the members.
  std::vector<std::string> keys;  ///< Of the members.
};

/// An InputError that says where in the query its cause is.
class PlacedError : public InputError {
 public:
  using InputError::InputError;
};

/// One query. Throws InputError on anything else.
class Statement {
 public:
  explicit Statement(std::string text);

  [[nodiscard]] const Syntax& select() const { return select_; }
  /// If a quoted name of a file stands at this table's place.
  [[nodiscard]] std::optional<std::string> path_at(const Syntax& table) const;
  [[nodiscard]] long integer_in(const Syntax& constant) const;
  [[noreturn]] void fail_at(long location, std::string_view message) const;

 private:
  void scan();
  std::string with_names_for_paths();
  [[noreturn]] void fail_to_parse(const std::string& parsed, int character,
                                  const char* message) const;

  std::string text_;
  std::vector<Range> tokens_;
  std::map<long, std::string> paths_;
  Syntax select_;
};
}  // namespace whorl::sql
