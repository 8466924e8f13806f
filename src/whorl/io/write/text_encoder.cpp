#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/write/encoder.hpp"

namespace whorl::io {
namespace {
using Text = fmt::memory_buffer;

using io::append_cell;

template <class Number>
void append_cell(Text& text, Number cell, char /*separator*/) {
  if (std::isnan(cell)) return;
  constexpr std::size_t max_length = 32;
  const std::size_t start = text.size();
  text.resize(start + max_length);
  const char* end = fmt::format_to(text.data() + start, FMT_COMPILE("{}"), cell);
  text.resize(static_cast<std::size_t>(end - text.data()));
}

// Calls visit(cell) for each cell of a row, from left to right.
template <class Visit>
void for_each_cell(const Slab& slab, std::size_t row, const Visit& visit) {
  for (const ColumnGroup& group : slab.groups) {
    std::visit(
        [&](const auto& cells) {
          for (const auto& cell : std::span(cells).subspan(row * group.width, group.width)) {
            visit(cell);
          }
        },
        group.cells);
  }
}

class TextEncoder final : public Encoder {
 public:
  TextEncoder(OutputFile& file, FileFormat format, const Threads& threads)
      : file_(file),
        separator_(format.format == Format::csv ? ',' : '\t'),
        compression_(format.compression),
        threads_(threads) {}

  void write(const Slab& slab) override {
    constexpr std::size_t block_cells = std::size_t{1} << 14;
    const std::size_t block_rows = divide_up(block_cells, slab.names.size());
    blocks_.resize(std::max<std::size_t>(divide_up(slab.rows, block_rows), 1));
    threads_.for_each(blocks_.size(), [&](std::size_t block, std::size_t) {
      Text& text = blocks_[block];
      text.clear();
      if (block == 0 && !has_header_) append_header(text, slab.names);
      append_rows(text, slab, {block * block_rows, std::min(slab.rows, (block + 1) * block_rows)});
      if (compression_ != Compression::none) text = compressed(text, compression_);
    });
    has_header_ = true;
    for (const Text& text : blocks_) file_.write({text.data(), text.size()});
  }

 private:
  void append_header(Text& text, const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      append_cell(text, name, separator_);
      text.push_back(&name == &names.back() ? '\n' : separator_);
    }
  }

  void append_rows(Text& text, const Slab& slab, Range rows) const {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for_each_cell(slab, row, [&](const auto& cell) {
        append_cell(text, cell, separator_);
        text.push_back(separator_);
      });
      text[text.size() - 1] = '\n';
    }
  }

  OutputFile& file_;
  char separator_;
  Compression compression_;
  const Threads& threads_;
  bool has_header_ = false;
  std::vector<Text> blocks_;
};

class TerminalEncoder final : public Encoder {
 public:
  explicit TerminalEncoder(OutputFile& file) : file_(file) {}

  void write(const Slab& slab) override {
    std::vector<std::string> cells = widths_.empty() ? slab.names : std::vector<std::string>{};
    widths_.resize(slab.names.size());
    for (std::size_t row = 0; row < slab.rows; ++row) {
      for_each_cell(slab, row, [&](const auto& cell) {
        Text text;
        append_cell(text, cell, '\t');
        cells.push_back(fmt::to_string(text));
      });
    }
    for (std::size_t index = 0; index < cells.size(); ++index) {
      std::size_t& width = widths_[index % widths_.size()];
      width = std::max(width, characters_in(cells[index]));
    }
    std::string text;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const std::size_t column = index % widths_.size();
      text += cells[index];
      const bool is_last = column + 1 == widths_.size();
      text.append(is_last ? 1 : widths_[column] + 2 - characters_in(cells[index]),
                  is_last ? '\n' : ' ');
    }
    file_.write(text);
  }

 private:
  OutputFile& file_;
  std::vector<std::size_t> widths_;
};
}  // namespace

void append_cell(Text& text, const std::string& cell, char separator) {
  const auto needs_quotes = [&](char letter) {
    return letter == separator || letter == '"' || letter == '\n' || letter == '\r';
  };
  if (std::ranges::none_of(cell, needs_quotes)) {
    text.append(cell);
    return;
  }
  text.push_back('"');
  for (const char letter : cell) {
    if (letter == '"') text.push_back('"');
    text.push_back(letter);
  }
  text.push_back('"');
}

Text compressed(const Text& text, Compression compression) {
  const auto codec = make_codec(compression);
  const auto* input = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto input_size = static_cast<std::int64_t>(text.size());
  const std::int64_t room = codec->MaxCompressedLen(input_size, input);
  Text packed;
  packed.resize(static_cast<std::size_t>(room));
  auto* output = reinterpret_cast<std::uint8_t*>(packed.data());
  packed.resize(static_cast<std::size_t>(
      checked<Error>(codec->Compress(input_size, input, room, output), "compression failed")));
  return packed;
}

std::unique_ptr<Encoder> make_text_encoder(OutputFile& file, FileFormat format,
                                           const Threads& threads) {
  return std::make_unique<TextEncoder>(file, format, threads);
}

std::unique_ptr<Encoder> make_terminal_encoder(OutputFile& file) {
  return std::make_unique<TerminalEncoder>(file);
}
}  // namespace whorl::io
