#include <cstdlib>

#include "whorl/io/corpus/sources.hpp"
#include "whorl/io/text/records.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace whorl;
  static Cluster alone;
  static Context context(alone, {.threads = 1});
  std::span rest(data, size);
  io::Lines lines([&](std::span<char> into) {
    const std::size_t count = std::min(into.size(), rest.size());
    std::copy_n(std::exchange(rest, rest.subspan(count)).begin(), count, into.begin());
    return count;
  });
  const io::Corpus corpus =
      io::holds_counts(lines.peek())
          ? io::read_counts(context, &lines, {})
          : io::read_lines(context, &lines, {.is_pretokenized = size % 4 == 0});
  if (corpus.documents.rows() != corpus.total_documents) std::abort();
  for (const lda::Count count : corpus.documents.entries()) {
    if (count.of >= corpus.words.size() || count.times == 0 || corpus.words[count.of].empty() ||
        !io::is_utf8(corpus.words[count.of]))
      std::abort();
  }
  return 0;
} catch (const whorl::InputError&) {
  return 0;
}
