#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sql/expression/characters.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"

namespace whorl::sql {
namespace {
using View = std::string_view;
constexpr Type text_type = Kind::text;
constexpr Type count_type = Kind::bigint;

Word length_of(View text) { return static_cast<Word>(characters_in(text)); }
View first_character(View text) { return text.substr(0, after_characters(text, 0)); }

UChar32 code_of(View text) {
  UChar32 code = 0;
  int at = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions)
  if (!text.empty()) U8_NEXT_OR_FFFD(text.data(), at, static_cast<int>(text.size()), code);
  return code;
}

std::string character_of(UChar32 code) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code);
  return {bytes.data(), size};
}

void require_room(Wide bytes) {
  // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): a Wide holds both.
  if (bytes > Text::most_bytes) throw InputError("a text is longer than 1 GiB");
}

/// From 1.
View substring(View text, Word first, Word count) {
  if (count < 0) throw InputError("negative substring length not allowed");
  const std::size_t start = after_characters(text, 0, std::max<Word>(first, 1) - 1);
  const Word kept = first < 1 ? std::max<Word>(count + first, 1) - 1 : count;
  return text.substr(start, after_characters(text, start, kept) - start);
}

View stripped(View text, View unwanted, bool at_start, bool at_end) {
  while (at_start && !text.empty() && unwanted.find(first_character(text)) != View::npos)
    text.remove_prefix(first_character(text).size());
  while (at_end && !text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xc0) == 0x80) --last;
    if (unwanted.find(text.substr(last)) == View::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string replaced(View text, View from, View to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != View::npos;) {
    require_room(result.append(text.substr(0, at)).append(to).size());
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string translated(View text, View from, View to) {
  std::string result;
  for (; !text.empty(); text.remove_prefix(first_character(text).size())) {
    const std::size_t at = from.find(first_character(text));
    result += at == View::npos ? first_character(text)
                               : substring(to, length_of(from.substr(0, at)) + 1, 1);
  }
  return result;
}

std::string repeated(View text, Word times) {
  require_room(Wide{times} * text.size());
  std::string result;
  for (Word time = 0; time < times && !text.empty(); ++time) result += text;
  return result;
}

std::string padded(View text, Word length, View filler, bool at_start) {
  length = std::max<Word>(length, 0);
  const Word missing = length - length_of(text);
  if (missing <= 0 || filler.empty()) return std::string(substring(text, 1, length));
  std::string padding = repeated(filler, (missing - 1) / length_of(filler) + 1);
  padding.resize(after_characters(padding, 0, missing));
  return at_start ? padding.append(text) : padding.insert(0, text);
}

View split_part(View text, View separator, Word which) {
  if (which == 0) throw InputError("field position must not be zero");
  std::vector<View> parts;
  for (std::size_t at = 0; !separator.empty() && (at = text.find(separator)) != View::npos;) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.push_back(text);
  const Word index = which > 0 ? which - 1 : std::ssize(parts) + which;
  return index >= 0 && index < std::ssize(parts) ? parts[index] : "";
}

std::string capitalized(View text) {
  std::string result;
  for (bool starts_word = true; !text.empty(); text.remove_prefix(first_character(text).size())) {
    result += in_case(first_character(text), starts_word);
    starts_word = u_isalnum(code_of(text)) == 0;
  }
  return result;
}

std::string reversed(View text) {
  std::string result(text);
  for (View letter; !(letter = first_character(text)).empty(); text.remove_prefix(letter.size()))
    letter.copy(&result[text.size() - letter.size()], letter.size());
  return result;
}

/// The first argument stands between the others, and NULLs among those are left out.
void join_texts(std::span<const Vector> arguments, Vector& result) {
  Heap& heap = result.own_heap();
  result.nulls = arguments[0].nulls;
  std::string text;
  for (std::size_t row = 0; row < result.size; ++row) {
    text.clear();
    View separator;
    for (const Vector& part : arguments.subspan(1)) {
      if (part.is_null(row)) continue;
      text.append(std::exchange(separator, arguments[0].cells<Text>()[row].view()))
          .append(part.cells<Text>()[row].view());
    }
    result.cells<Text>()[row] = heap.add(text);
  }
}

Expr joining(const std::string& name, Exprs arguments) {
  const auto is_text = [](const Expr& one) { return one->type.is_text(); };
  if (arguments.empty() ||
      (name == "||" && (arguments.size() != 2 || std::ranges::none_of(arguments, is_text))))
    return nullptr;
  for (Expr& argument : arguments) {
    const bool is_one_letter = name != "||" && argument->type.kind == Kind::boolean;
    argument = cast(argument, text_type);
    if (is_one_letter) argument = operate("left", {argument, whole_constant(1)});
  }
  if (name == "concat") arguments.insert(arguments.begin(), text_constant(""));
  if (name != "||") return call("concat_ws", text_type, std::move(arguments), join_texts, false);
  return call(name, text_type, std::move(arguments),
              cellwise<Text, Text, Text>(
                  [](View one, View other) { return std::string(one).append(other); }));
}

template <class Cell>
constexpr Type type_of = std::is_same_v<Cell, Text>   ? text_type
                         : std::is_same_v<Cell, Flag> ? Kind::boolean
                                                      : count_type;

struct Function {
  std::size_t arguments;
  std::function<Expr(const std::string&, Exprs)> make;
};

template <class Out, class... In, class Body>
Function function(Body body) {
  return {sizeof...(In), [body](const std::string& name, Exprs arguments) {
            return call_with(name, std::is_same_v<Out, Word> ? Kind::integer : type_of<Out>,
                             std::move(arguments), {type_of<In>...}, cellwise<Out, In...>(body));
          }};
}

std::map<View, Function> make_functions() {
  const auto trimming = [](bool at_start, bool at_end) {
    return function<Text, Text, Text>(
        [=](View text, View unwanted) { return stripped(text, unwanted, at_start, at_end); });
  };
  const auto padding = [](bool at_start) {
    return function<Text, Text, Word, Text>([=](View text, Word length, View filler) {
      return padded(text, length, filler, at_start);
    });
  };
  const auto casing = [](bool is_upper) {
    return function<Text, Text>([=](View text) { return in_case(text, is_upper); });
  };
  return {{"length", function<Word, Text>(static_cast<Word (*)(View)>(length_of))},
          {"octet_length", function<Word, Text>([](View text) { return text.size(); })},
          {"ascii", function<Word, Text>(&code_of)},
          {"chr", function<Text, Word>([](Word code) {
             if (code < 1 || code > UCHAR_MAX_VALUE || U_IS_SURROGATE(code))
               throw InputError("requested character not valid for encoding");
             return character_of(static_cast<UChar32>(code));
           })},
          {"initcap", function<Text, Text>(&capitalized)},
          {"lower", casing(false)},
          {"upper", casing(true)},
          {"substring", function<Text, Text, Word, Word>(&substring)},
          {"left", function<Text, Text, Word>([](View text, Word count) {
             return substring(text, 1,
                              count >= 0 ? count : std::max<Word>(length_of(text) + count, 0));
           })},
          {"right", function<Text, Text, Word>([](View text, Word count) {
             return text.substr(after_characters(
                 text, 0, count >= 0 ? length_of(text) - count : -std::max(count, -INT64_MAX)));
           })},
          {"position", function<Word, Text, Text>([](View text, View part) {
             const std::size_t at = text.find(part);
             return at == View::npos ? 0 : length_of(text.substr(0, at)) + 1;
           })},
          {"starts_with",
           function<Flag, Text, Text>([](View text, View part) { return text.starts_with(part); })},
          {"btrim", trimming(true, true)},
          {"ltrim", trimming(true, false)},
          {"rtrim", trimming(false, true)},
          {"lpad", padding(true)},
          {"rpad", padding(false)},
          {"replace", function<Text, Text, Text, Text>(&replaced)},
          {"translate", function<Text, Text, Text, Text>(&translated)},
          {"repeat", function<Text, Text, Word>(&repeated)},
          {"reverse", function<Text, Text>(&reversed)},
          {"split_part", function<Text, Text, Text, Word>(&split_part)}};
}
}  // namespace

std::string in_case(View text, bool is_upper) {
  std::string result;
  for (View letter; !(letter = first_character(text)).empty(); text.remove_prefix(letter.size())) {
    const char first = letter[0];
    if (letter.size() > 1) {
      result += character_of((is_upper ? u_toupper : u_tolower)(code_of(letter)));
    } else {
      const bool changes = is_upper ? first >= 'a' && first <= 'z' : first >= 'A' && first <= 'Z';
      result += static_cast<char>(changes ? first ^ 0x20 : first);
    }
  }
  return result;
}

Expr text_function(const std::string& name, Exprs arguments) {
  if (name == "||" || name == "concat" || name == "concat_ws")
    return joining(name, std::move(arguments));
  static const auto functions = make_functions();
  const std::string usual = name == "substr"                                      ? "substring"
                            : name == "strpos"                                    ? "position"
                            : name == "char_length" || name == "character_length" ? "length"
                                                                                  : name;
  const auto found = functions.find(usual);
  if (found == functions.end()) return nullptr;
  if (arguments.size() + 1 == found->second.arguments) {
    if (usual.ends_with("trim") || usual.ends_with("pad")) arguments.push_back(text_constant(" "));
    // With text, it would be a pattern.
    if (usual == "substring" && arguments[1]->type.is_whole())
      arguments.push_back(whole_constant(INT64_MAX));
  }
  return found->second.make(usual, std::move(arguments));
}
}  // namespace whorl::sql
