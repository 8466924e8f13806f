#include "whorl/sql/bind/syntax.hpp"

#include <fmt/format.h>
#include <pg_query.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "whorl/core/words.hpp"
#include "whorl/sql/expression/characters.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_bytes = std::size_t{16} << 20;
constexpr int most_depth = 600;
/// The parser recurses once for each link of a chain such as 1 + 1 + 1, and has no limit of its
/// own.
constexpr std::size_t most_links = 4000;

[[noreturn]] void fail_on_depth() {
  throw InputError(fmt::format("the query is nested too deeply: it passes {} levels", most_depth));
}

Syntax converted(const nlohmann::json& json, int depth) {
  if (depth > most_depth) fail_on_depth();
  if (json.is_object() && json.size() == 1 && std::isupper(json.begin().key()[0]) != 0) {
    if (json.contains("List"))
      return converted(json.front().value("items", nlohmann::json::array()), depth + 1);
    Syntax inner = converted(json.front(), depth);
    inner.kind = json.begin().key();
    return inner;
  }
  Syntax node{true};
  if (json.is_string()) node.text = json;
  if (json.is_number()) node.number = json;
  if (!json.is_structured()) return node;
  for (const auto& [key, member] : json.items()) {
    if (json.is_object()) node.keys.push_back(key);
    node.items.push_back(converted(member, depth + 1));
  }
  return node;
}

/// Calls visit(field, number, bytes) for each field of a protocol buffer.
template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  const auto number = [&] {
    std::size_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(message[0]);
      message.remove_prefix(1);
      value |= std::size_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  };
  while (!message.empty()) {
    const std::size_t tag = number();
    const std::size_t value = number();
    const std::size_t length = (tag & 7) == 2 ? value : 0;
    visit(tag >> 3, value, message.substr(0, length));
    message.remove_prefix(length);
  }
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// What is open within one pair of brackets.
struct Level {
  bool has_select = false;
  bool is_in_from = false;
  std::size_t links = 0;
  std::size_t lasting_links = 0;
};
}  // namespace

const Syntax& Syntax::operator[](std::string_view key) const {
  static const Syntax none;
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? none : items[found - keys.begin()];
}

long Syntax::location() const { return (*this)["location"] ? (*this)["location"].number : -1; }

Statement::Statement(std::string text) : text_(std::move(text)) {
  if (text_.size() > most_bytes) throw InputError("a query may have at most 16 MiB");
  if (text_.starts_with("\xef\xbb\xbf")) text_.erase(0, 3);
  if (text_.find('\0') != std::string::npos)
    throw InputError("the query is not UTF-8: it has a zero byte");
  scan();
  const std::string plain = with_names_for_paths();
  const PgQueryParseResult result = pg_query_parse(plain.c_str());
  const std::shared_ptr<void> release(nullptr, [&](void*) { pg_query_free_parse_result(result); });
  if (result.error != nullptr) fail_to_parse(plain, result.error->cursorpos, result.error->message);
  const auto json = nlohmann::json::parse(result.parse_tree, nullptr, false);
  if (json.is_discarded()) throw InputError("the query is not UTF-8");
  const auto& statements = json.at("stmts");
  if (statements.size() != 1)
    throw InputError(statements.empty() ? "there is no query"
                                        : "more than one statement is not supported");
  select_ = converted(statements[0].at("stmt"), 0);
  if (select_.kind == "SelectStmt") return;
  const Range first = *std::ranges::find_if(
      tokens_, [&](Range token) { return std::isalpha(text_[token.begin]) != 0; });
  fail_at(static_cast<long>(first.begin),
          fmt::format("this {} statement is not supported: only queries are",
                      text_.substr(first.begin, first.size())));
}

void Statement::scan() {
  const PgQueryScanResult result = pg_query_scan(text_.c_str());
  const std::shared_ptr<void> release(nullptr, [&](void*) { pg_query_free_scan_result(result); });
  if (result.error != nullptr) fail_to_parse(text_, result.error->cursorpos, result.error->message);
  for_each_field({result.pbuf.data, result.pbuf.len}, [&](std::size_t field, std::size_t,
                                                          std::string_view token) {
    if (field != 2) return;
    Range bytes;
    for_each_field(token, [&](std::size_t inner, std::size_t value, std::string_view) {
      if (inner <= 2) (inner == 1 ? bytes.begin : bytes.end) = value;
    });
    bytes.end = std::max(bytes.end, bytes.begin + 1);
    if (!is_among(std::string_view(text_).substr(bytes.begin, 2), {"--", "/*"}))
      tokens_.push_back(bytes);
  });
}

// The grammar has no FROM 'file', so a name of the same length takes its place.
std::string Statement::with_names_for_paths() {
  std::string plain = text_;
  std::vector<Level> levels(1);
  std::string previous;
  bool expects_table = false;
  for (const Range token : tokens_) {
    const std::string word = ascii_lower(
        std::string_view(text_).substr(token.begin, std::min<std::size_t>(token.size(), 12)));
    Level& level = levels.back();
    if (expects_table && word[0] == '\'') {
      std::string& path = paths_[static_cast<long>(token.begin)];
      for (std::size_t at = token.begin + 1; at + 1 < token.end; at += text_[at] == '\'' ? 2 : 1)
        path += text_[at];
      plain.replace(token.begin, token.size(), token.size(), ' ');
      plain[token.begin] = '_';
    }
    const bool starts_from = word == "from" && level.has_select && previous != "distinct";
    if (word == "select") level.has_select = true;
    if (starts_from || is_among(word, {"select", "values", "where", "group", "having", "window",
                                       "order", "limit", "union", "intersect", "except"}))
      level.is_in_from = starts_from;
    level.links = is_among(word, {",", "and", "or", "when"}) ? 0 : level.links + 1;
    level.lasting_links += is_among(word, {"union", "intersect", "except", "join"}) ? 1 : 0;
    const bool is_table_next = starts_from || word == "join" || (word == "," && level.is_in_from);
    if (word == "(" || word == "[") levels.push_back({.is_in_from = expects_table});
    if ((word == ")" || word == "]") && levels.size() > 1) levels.pop_back();
    expects_table = is_table_next || (expects_table && word == "(");
    previous = word;
    std::size_t links = 0;
    for (const Level& open : levels) links += open.links + open.lasting_links;
    if (links > most_links || levels.size() > most_depth) fail_on_depth();
  }
  return plain;
}

std::optional<std::string> Statement::path_at(const Syntax& table) const {
  const auto found = paths_.find(table.location());
  return found == paths_.end() ? std::nullopt : std::optional(found->second);
}

// The parser's output leaves out an integer that is not above zero.
long Statement::integer_in(const Syntax& constant) const {
  if (constant["ival"]["ival"] || constant.location() < 0) return constant["ival"]["ival"].number;
  auto token = std::ranges::lower_bound(tokens_, static_cast<std::size_t>(constant.location()), {},
                                        &Range::begin);
  while (token != tokens_.end() && std::isdigit(text_[token->begin]) == 0) ++token;
  return token == tokens_.end() ? 0 : -std::strtol(&text_[token->begin], nullptr, 10);
}

void Statement::fail_to_parse(const std::string& parsed, int character, const char* message) const {
  if (std::string_view(message).starts_with("memory exhausted")) fail_on_depth();
  fail_at(character > 0 ? static_cast<long>(after_characters(parsed, 0, character - 1)) : -1,
          message);
}

void Statement::fail_at(long location, std::string_view message) const {
  if (location < 0) throw InputError(std::string(message));
  const std::string_view before = std::string_view(text_).substr(0, location);
  throw PlacedError(fmt::format("{} (line {}, column {})", message,
                                std::ranges::count(before, '\n') + 1,
                                characters_in(before.substr(before.rfind('\n') + 1)) + 1));
}
}  // namespace whorl::sql
