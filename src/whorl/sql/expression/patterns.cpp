#include <re2/re2.h>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/characters.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"

namespace whorl::sql {
namespace {
using View = std::string_view;
constexpr Type text_type = Kind::text;

/// The pieces between the percent signs. Each matches where it first can, which leaves the most
/// room for the rest.
class LikePattern {
 public:
  explicit LikePattern(View pattern) : pieces_(1) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '%') {
        pieces_.emplace_back();
      } else if (pattern[at] == '_') {
        pieces_.back().letters += wildcard;
        pieces_.back().is_plain = false;
      } else {
        if (pattern[at] == '\\') ++at;
        if (at == pattern.size())
          throw InputError("LIKE pattern must not end with escape character");
        pieces_.back().letters += pattern[at];
      }
    }
  }

  bool operator()(View text) const {
    std::size_t at = pieces_.front().end_if_at(text, 0);
    if (pieces_.size() == 1) return at == text.size();
    for (const Piece& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
      if (at == View::npos) break;
      at = piece.end_of_first(text, at);
    }
    if (at == View::npos) return false;
    const Piece& last = pieces_.back();
    if (last.is_plain) return text.substr(at).ends_with(last.letters);
    for (; at < text.size(); at = after_characters(text, at)) {
      if (last.end_if_at(text, at) == text.size()) return true;
    }
    return false;
  }

 private:
  /// No UTF-8 has it.
  static constexpr char wildcard = '\xff';

  struct Piece {
    [[nodiscard]] std::size_t end_if_at(View text, std::size_t at) const {
      for (const char letter : letters) {
        if (at == text.size() || (letter != wildcard && letter != text[at])) return View::npos;
        at = letter == wildcard ? after_characters(text, at) : at + 1;
      }
      return at;
    }
    [[nodiscard]] std::size_t end_of_first(View text, std::size_t at) const {
      if (is_plain) {
        const std::size_t found = text.find(letters, at);
        return found == View::npos ? found : found + letters.size();
      }
      for (; at < text.size(); at = after_characters(text, at)) {
        if (const std::size_t end = end_if_at(text, at); end != View::npos) return end;
      }
      return View::npos;
    }

    std::string letters;
    bool is_plain = true;
  };

  std::vector<Piece> pieces_;
};

std::string with_backslash_for(View pattern, View escape) {
  if (after_characters(escape, 0) < escape.size()) throw InputError("invalid escape string");
  std::string result;
  bool is_escaped = false;
  while (!pattern.empty()) {
    const bool escapes = !is_escaped && !escape.empty() && pattern.starts_with(escape);
    if (escapes || (!is_escaped && pattern[0] == '\\')) result += '\\';
    if (!escapes) result += pattern[0];
    pattern.remove_prefix(escapes ? escape.size() : 1);
    is_escaped = escapes;
  }
  return result;
}

Expr like(Exprs sides) {
  const auto pattern = constant_text(sides[1]);
  return call_with("~~", Kind::boolean, sides, {text_type, text_type},
                   pattern ? cellwise<Flag, Text>(LikePattern(*pattern))
                           : cellwise<Flag, Text, Text>(
                                 [](View text, View own) { return LikePattern(own)(text); }));
}

std::shared_ptr<const RE2> compiled(const Expr& pattern, bool ignores_case) {
  const auto text = constant_text(pattern);
  if (!text) throw InputError("a regular expression that is not constant text is not supported");
  // PostgreSQL means a backspace by it.
  if (text->find("\\b") != View::npos)
    throw InputError("\\b in a regular expression is not supported");
  RE2::Options options;
  options.set_log_errors(false);
  options.set_case_sensitive(!ignores_case);
  options.set_dot_nl(true);
  // Without lazy quantifiers, PostgreSQL takes the longest match.
  options.set_longest_match(
      std::ranges::none_of(std::array{"*?", "+?", "??", "}?"},
                           [&](View lazy) { return text->find(lazy) != View::npos; }));
  auto expression = std::make_shared<const RE2>(std::string(*text), options);
  if (!expression->ok())
    throw InputError("invalid or unsupported regular expression: " + expression->error());
  return expression;
}

Expr matches(const std::string& name, const Exprs& sides) {
  return call_with(name, Kind::boolean, sides, {text_type, text_type},
                   cellwise<Flag, Text>([expression = compiled(sides[1], name == "~*")](View text) {
                     return RE2::PartialMatch({text.data(), text.size()}, *expression);
                   }));
}

Expr first_match(const Exprs& arguments) {
  const auto expression = compiled(arguments[1], false);
  const int group = std::min(expression->NumberOfCapturingGroups(), 1);
  return call_with(
      "substring", text_type, arguments, {text_type, text_type},
      [expression, group](std::span<const Vector> both, Vector& result) {
        Heap& heap = result.own_heap();
        Flag* const nulls = result.own_nulls();
        for (std::size_t row = 0; row < result.size; ++row) {
          const View text = both[0].cells<Text>()[row].view();
          std::array<re2::StringPiece, 2> found;
          const bool is_found = expression->Match({text.data(), text.size()}, 0, text.size(),
                                                  RE2::UNANCHORED, found.data(), group + 1);
          if (!is_found || found[group].data() == nullptr) nulls[row] = 1;
          result.cells<Text>()[row] = heap.add({found[group].data(), found[group].size()});
        }
      });
}

Expr regexp_replace(Exprs arguments) {
  if (arguments.size() == 3) arguments.push_back(text_constant(""));
  const auto flags = constant_text(arguments[3]);
  if (!flags || flags->find_first_not_of("gi") != View::npos)
    throw InputError("flags of regexp_replace other than the constants g and i are not supported");
  const auto body = [expression = compiled(arguments[1], flags->find('i') != View::npos),
                     is_global = flags->find('g') != View::npos](View text, View,
                                                                 View replacement) {
    std::string result(text);
    std::string rewrite(replacement);
    for (std::size_t at = 0; (at = rewrite.find('\\', at)) < rewrite.size() - 1 && !rewrite.empty();
         at += 2) {
      if (rewrite[at + 1] == '&') rewrite[at + 1] = '0';
    }
    if (std::string fault; !expression->CheckRewriteString(rewrite, &fault))
      throw InputError("invalid replacement: " + fault);
    is_global ? RE2::GlobalReplace(&result, *expression, rewrite)
              : RE2::Replace(&result, *expression, rewrite);
    return result;
  };
  return call_with("regexp_replace", text_type, arguments,
                   {text_type, text_type, text_type, text_type},
                   cellwise<Text, Text, Text, Text>(body));
}
}  // namespace

Expr pattern_function(const std::string& name, Exprs arguments) {
  const auto is_text = [](const Expr& one) { return one->type.is_text(); };
  if (!std::ranges::all_of(arguments, is_text)) return nullptr;
  if (name == "regexp_replace" && (arguments.size() == 3 || arguments.size() == 4))
    return regexp_replace(std::move(arguments));
  if (arguments.size() != 2) return nullptr;
  if (name.starts_with("!~")) {
    const Expr test = pattern_function(name.substr(1), std::move(arguments));
    return test ? negation(test) : nullptr;
  }
  if (name == "~~") return like(std::move(arguments));
  if (name == "~~*")
    return like({operate("lower", {arguments[0]}), operate("lower", {arguments[1]})});
  if (name == "~" || name == "~*" || name == "regexp_like") return matches(name, arguments);
  if (name == "substring") return first_match(arguments);
  if (name != "like_escape") return nullptr;
  return call_with(name, text_type, arguments, {text_type, text_type},
                   cellwise<Text, Text, Text>(&with_backslash_for));
}
}  // namespace whorl::sql
