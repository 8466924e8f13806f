#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "whorl/io/text/decoding.hpp"

namespace whorl::io {
inline constexpr std::size_t max_record_bytes = std::size_t{64} << 20;

/// The start of a record.
struct TextPlace {
  std::size_t offset = 0;
  std::size_t line = 1;
  std::size_t record = 0;  ///< How many records of the table's body come before.
};

/// Whole records.
struct TextChunk {
  std::string text;
  TextPlace start;
  std::size_t records = 0;

  /// Keeps only the records whose numbers are in `wanted`.
  void narrow_to(Range wanted, char delimiter);
};

/// Cuts a stream into chunks that can be parsed side by side.
class Cutter {
 public:
  static constexpr std::size_t usual_chunk_bytes = std::size_t{1} << 17;

  /// `stream` starts at `start`.
  explicit Cutter(ByteStream stream, TextPlace start = {},
                  std::size_t chunk_bytes = usual_chunk_bytes)
      : stream_(std::move(stream)), place_(start), chunk_bytes_(chunk_bytes) {}

  /// The first few whole lines, of about so many bytes or more, without using them up.
  [[nodiscard]] std::string_view head(std::size_t least_bytes = std::size_t{1} << 16);

  /// Moves on to a place within head().
  void skip_to(TextPlace place);

  /// Nothing at the end. Throws InputError at an endless quote or line.
  [[nodiscard]] std::optional<TextChunk> next(char delimiter);
  /// Spends it. Returns the text that it has not handed out.
  [[nodiscard]] ByteStream release();

  /// Where the next chunk starts.
  [[nodiscard]] TextPlace place() const { return place_; }

 private:
  void fill(std::size_t bytes);
  [[nodiscard]] std::string_view whole_lines(std::size_t bytes) const;
  [[noreturn]] void fail_endless() const;

  ByteStream stream_;
  TextPlace place_;
  std::size_t chunk_bytes_;
  std::string buffer_;
  bool ended_ = false;
};
}  // namespace whorl::io
