#include <cstdint>
#include <cstdlib>
#include <string>

#include "whorl/core/error.hpp"
#include "whorl/io/text/chunk_parser.hpp"

namespace {
using namespace whorl::io;

struct Outcome {
  std::vector<double> values;
  std::vector<std::string> ids;
  std::string error;

  bool operator==(const Outcome&) const = default;
};

Outcome read(std::string_view text, const Request& request, std::size_t chunk_bytes,
             bool through_arrow) {
  Cutter cutter(
      [text](std::span<char> bytes) mutable {
        const std::size_t count = text.copy(bytes.data(), bytes.size());
        text.remove_prefix(count);
        return count;
      },
      {}, chunk_bytes);
  Outcome outcome;
  try {
    const std::string head(cutter.head());
    const Sample sample = take_sample(head, request.options);
    const Dialect dialect = detect_dialect(sample, request);
    const Selection selection = select_columns(dialect.schema, request);
    const NumberStyle style =
        choose_number_style(sample.rows, dialect.delimiter, selection.numeric(), request);
    const ChunkParser parser(dialect, selection, style, request);
    cutter.skip_to(dialect.body);
    RowBatch batch;
    while (const auto chunk = cutter.next(dialect.delimiter)) {
      if (!through_arrow || !parser.parse_regular(*chunk, batch)) {
        parser.parse_by_record(*chunk, batch);
      }
      outcome.values.insert(outcome.values.end(), batch.values.begin(), batch.values.end());
      outcome.ids.insert(outcome.ids.end(), batch.ids.begin(), batch.ids.end());
    }
  } catch (const whorl::InputError& error) {
    return {.error = error.what()};
  }
  return outcome;
}
}  // namespace

// Neither the size of the chunks nor the choice of parser changes the rows or the error.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::uint8_t flags = data[0];
  Request request{
      .options = {.id = (flags & 1) != 0 ? "c0" : "", .drop_missing = (flags & 2) != 0}};
  if ((flags & 4) != 0) request.options.header = (flags & 8) != 0;
  if ((flags & 16) != 0) request.options.decimal = ',';
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  if (read(text, request, size, false) != read(text, request, 1 + flags / 8, true)) std::abort();
  return 0;
}
