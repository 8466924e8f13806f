#include "whorl/learn/pls/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
constexpr std::string_view grammar = "a spec has 'A =~ x1 + x2', 'B <~ x3 + x4' and 'B ~ A'";

struct Token {
  enum class Kind : std::uint8_t { name, sign, end };
  Kind kind = Kind::end;
  std::string_view text;
  std::size_t line = 0;

  [[nodiscard]] bool is(std::string_view sign) const { return kind == Kind::sign && text == sign; }
};

/// Without the byte order marks and no-break spaces of editors and web pages, and with one kind of
/// line break.
std::string as_plain_text(std::string_view text) {
  static constexpr std::pair<std::string_view, char> stand_ins[] = {
      {"\r\n", '\n'}, {"\r", '\n'}, {"\ufeff", ' '}, {"\u00a0", ' '}, {"\u223c", '~'}};
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        stand_ins, [&](const auto& entry) { return text.starts_with(entry.first); });
    plain += found == std::end(stand_ins) ? text.front() : found->second;
    text.remove_prefix(found == std::end(stand_ins) ? 1 : found->first.size());
  }
  return plain;
}

void add_tokens(std::string_view rest, std::size_t line, std::vector<Token>& tokens) {
  static constexpr std::string_view signs[] = {"=~", "<~", "~~", "~=", ":=", "==", "->", "<-",
                                               "~",  "+",  ":",  "*",  "=",  "<",  ","};
  const auto sign_at = [](std::string_view text) {
    const auto* found =
        std::ranges::find_if(signs, [&](std::string_view sign) { return text.starts_with(sign); });
    return found == std::end(signs) ? std::string_view() : *found;
  };
  while (!(rest = trimmed(rest)).empty() && rest.front() != '#' && rest.front() != '!') {
    std::size_t length = 1;
    if (rest.front() == ';') {
      tokens.push_back({Token::Kind::end, ";", line});
    } else if (const auto sign = sign_at(rest); !sign.empty()) {
      tokens.push_back({Token::Kind::sign, sign, line});
      length = sign.size();
    } else if (rest.front() == '`' || rest.front() == '"') {
      length = rest.find(rest.front(), 1) + 1;
      if (length <= 2)
        refuse_line(line,
                    "a quoted name is empty, or has no closing quote; of a script in R, keep only "
                    "the text between the quotes");
      tokens.push_back({Token::Kind::name, rest.substr(1, length - 2), line});
    } else {
      while (length < rest.size() && rest[length] != ';' && rest[length] != '#' &&
             !rest.substr(length).starts_with(" !") && sign_at(rest.substr(length)).empty()) {
        ++length;
      }
      tokens.push_back({Token::Kind::name, trimmed(rest.substr(0, length)), line});
    }
    rest.remove_prefix(length);
  }
}

/// A line goes on in the next if a sign stands at either side of the break.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  std::vector<Token> own;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view first = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), first.size() + 1));
    own.clear();
    add_tokens(first, line, own);
    if (own.empty()) continue;
    if (!tokens.empty() && tokens.back().kind != Token::Kind::sign && !own.front().is("+")) {
      tokens.push_back({.line = tokens.back().line});
    }
    tokens.insert(tokens.end(), own.begin(), own.end());
  }
  if (!tokens.empty()) tokens.push_back({.line = tokens.back().line});
  return tokens;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokens_of(text)) {}

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    for (; at_ < tokens_.size(); ++at_) {
      if (tokens_[at_].kind == Token::Kind::end) continue;
      std::vector<Name> outcomes{name()};
      while (take("+")) outcomes.push_back(name());
      const auto op = operation();
      std::vector<Term> terms{term()};
      while (take("+")) terms.push_back(term());
      if (tokens_[at_].kind != Token::Kind::end) refuse("'+' or the end of the statement");
      if (outcomes.size() > 1 && op != Statement::Operator::path) {
        refuse_line(outcomes[0].line, "only one construct can stand before '=~' or '<~'");
      }
      uses_ += outcomes.size() * terms.size();
      if (uses_ > most_uses) {
        refuse_line(outcomes[0].line, "the spec has too many terms");
      }
      for (Name& outcome : outcomes) all.push_back({std::move(outcome), op, terms});
    }
    return all;
  }

 private:
  static constexpr std::size_t most_uses = 100'000;

  bool take(std::string_view sign) {
    if (!tokens_[at_].is(sign)) return false;
    ++at_;
    return true;
  }

  Name name() {
    if (tokens_[at_].kind != Token::Kind::name) refuse("a name");
    const Token& token = tokens_[at_++];
    return {std::string(token.text), token.line};
  }

  Term term() {
    Term factors{name()};
    while (take(":")) {
      if (factors.size() == 3) refuse_line(factors[0].line, "a product has two or three factors");
      factors.push_back(name());
    }
    return factors;
  }

  Statement::Operator operation() {
    if (take("=~")) return Statement::Operator::mode_a;
    if (take("<~")) return Statement::Operator::mode_b;
    if (!take("~")) refuse("'=~', '<~' or '~'");
    return Statement::Operator::path;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    const Token& token = tokens_[at_];
    if (token.is("~~") || token.is(":=") || token.is("==")) {
      refuse_line(token.line, fmt::format("lavaan's {} has no use in PLS, where {}",
                                          shown(token.text), grammar));
    }
    refuse_line(
        token.line,
        fmt::format("expected {}{}, but found {}; {}", expected,
                    at_ > 0 && !tokens_[at_ - 1].text.empty()
                        ? " after " + shown(tokens_[at_ - 1].text)
                        : "",
                    token.text.empty() ? "the end of the line" : shown(token.text),
                    token.is("*") ? "moderation is written 'Y ~ X + M + X:M', and a coefficient "
                                    "can't be fixed or labelled"
                                  : grammar));
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::size_t uses_ = 0;
};
}  // namespace

void refuse_line(std::size_t line, std::string_view cause) {
  throw InputError(fmt::format("line {}: {}", line, cause));
}

std::vector<Statement> parse_statements(std::string_view text) {
  const std::string plain = as_plain_text(text);
  auto statements = Parser(plain).statements();
  if (statements.empty()) throw InputError(fmt::format("it is empty; {}", grammar));
  return statements;
}
}  // namespace whorl::pls
