#include "whorl/io/corpus/tokenizer.hpp"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <utility>

#include "whorl/core/error.hpp"

namespace whorl::io {
namespace {
bool is_letter(char byte) { return (byte | 32) >= 'a' && (byte | 32) <= 'z'; }
bool is_ascii(char byte) { return (byte & 0x80) == 0; }
bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
bool parts_words(char byte) {
  return is_ascii(byte) && !is_letter(byte) && (byte < '0' || byte > '9') && byte != '_' &&
         byte != '\'';
}

template <class Parts, class Take>
void for_pieces(std::string_view text, const Parts& parts, const Take& take) {
  for (const char* at = text.begin();
       (at = std::find_if_not(at, text.end(), parts)) != text.end();) {
    const char* const first = std::exchange(at, std::find_if(at, text.end(), parts));
    take(std::string_view(first, at));
  }
}

/// Without marks at its ends, or the 's of a possessive.
std::string_view bare(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of("'_"), word.size()));
  word = word.substr(0, word.find_last_not_of("'_") + 1);
  return word.ends_with("'s") ? word.substr(0, word.size() - 2) : word;
}

void check(UErrorCode status) {
  if (U_FAILURE(status) != 0)
    throw Error(std::string("ICU failed to split words: ") + u_errorName(status));
}
}  // namespace

struct Tokenizer::Unicode {
  const icu::Normalizer2* folding = nullptr;
  std::unique_ptr<icu::BreakIterator> words;
};

Tokenizer::Tokenizer(bool is_pretokenized) : is_pretokenized_(is_pretokenized) {}
Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

void Tokenizer::split(std::string_view text, const Take& take) {
  if (is_pretokenized_) return for_pieces(text, is_space, take);
  for_pieces(text, parts_words, [&](std::string_view piece) {
    if (std::ranges::all_of(piece, is_ascii)) {
      split_ascii(piece, take);
    } else {
      split_unicode(piece, take);
    }
  });
}

void Tokenizer::split_ascii(std::string_view piece, const Take& take) {
  folded_ = piece;
  for (char& byte : folded_) byte = static_cast<char>(is_letter(byte) ? byte | 32 : byte);
  const std::string_view word = bare(folded_);
  if (word.size() > 1 && std::ranges::any_of(word, is_letter)) take(word);
}

void Tokenizer::split_unicode(std::string_view piece, const Take& take) {
  UErrorCode status = U_ZERO_ERROR;
  if (!unicode_) {
    unicode_ = std::make_unique<Unicode>();
    unicode_->folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
    unicode_->words.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
    check(status);
  }
  icu::UnicodeString text =
      unicode_->folding->normalize(icu::UnicodeString::fromUTF8(piece), status);
  check(status);
  text.findAndReplace(u'’', u'\'');
  icu::BreakIterator& words = *unicode_->words;
  words.setText(text);
  std::string word;
  for (std::int32_t start = 0, end = 0; (end = words.next()) != icu::BreakIterator::DONE;
       start = end, word.clear()) {
    if (words.getRuleStatus() == UBRK_WORD_NONE) continue;
    // Folding may have made ASCII, which must split as it does when it is typed so.
    for_pieces(text.tempSubStringBetween(start, end).toUTF8String(word), parts_words,
               [&](std::string_view part) {
                 if (std::ranges::all_of(part, is_ascii)) {
                   split_ascii(part, take);
                 } else if (words.getRuleStatus() >= UBRK_WORD_LETTER ||
                            std::ranges::any_of(part, is_letter)) {
                   take(bare(part));
                 }
               });
  }
}
}  // namespace whorl::io
