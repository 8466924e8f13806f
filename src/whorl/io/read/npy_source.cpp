#include <arrow/util/float16.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "whorl/core/error.hpp"
#include "whorl/io/read/npy_header.hpp"
#include "whorl/io/read/row_source.hpp"

namespace whorl::io {
namespace {
// Converts the items in `bytes`, and stores them `stride` apart.
using Convert = void (*)(std::span<const char> bytes, double* values, std::size_t stride);

template <class Item>
void convert(std::span<const char> bytes, double* values, std::size_t stride) {
  for (std::size_t index = 0; index < bytes.size() / sizeof(Item); ++index) {
    Item item;
    std::memcpy(&item, &bytes[index * sizeof(Item)], sizeof(Item));
    values[index * stride] = static_cast<double>(item);
  }
}

template <class... Items>
Convert convert_of_size(std::size_t bytes) {
  Convert found = nullptr;
  ((found = sizeof(Items) == bytes ? convert<Items> : found), ...);
  return found;
}

Convert choose_convert(const NpyHeader& header) {
  const std::size_t bytes = header.item_bytes;
  if (header.kind == 'f') {
    return convert_of_size<arrow::util::Float16, float, long double, double>(bytes);
  }
  if (header.kind == 'i') {
    return convert_of_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(bytes);
  }
  return convert_of_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(bytes);
}

class NpySource final : public RowSource {
 public:
  NpySource(const InputFile& file, const Request& request) : file_(file), request_(request) {
    std::string start(NpyHeader::max_bytes, '\0');
    start.resize(file.read(0, start));
    header_ = parse_npy_header(start, std::max(file.size(), start.size()));
    convert_ = choose_convert(header_);
    schema_.named = false;
    for (std::size_t column = 0; column < header_.columns; ++column) {
      schema_.columns.push_back({default_name(column)});
    }
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  std::size_t start(Cluster& cluster, const Selection& selection) override {
    columns_ = selection.numeric();
    texts_ = selection.textual();
    has_weights_ = selection.weights.has_value();
    takes_rows_whole_ = !header_.fortran_order && columns_.size() == header_.columns;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      if (columns_[index] != index) takes_rows_whole_ = false;
    }
    rest_ = even_share(header_.rows, cluster.rank(), cluster.size());
    return rest_.size();
  }

  BatchTask next() override {
    if (rest_.size() == 0) return {};
    // In Fortran order each column of a batch costs a system call, so batches are longer.
    const std::size_t values = RowBatch::good_size * (header_.fortran_order ? 8 : 1);
    const std::size_t step = divide_up(values, header_.columns);
    const Range rows{rest_.begin, std::min(rest_.end, rest_.begin + step)};
    rest_.begin = rows.end;
    return [this, rows](RowBatch& batch) { decode(rows, batch); };
  }

  bool load_whole(Context& context, NumericTable& table) override {
    if (header_.kind != 'f' || header_.swapped || !takes_rows_whole_ || !texts_.empty() ||
        has_weights_)
      return false;
    const bool fits = rest_.size() * header_.columns * header_.item_bytes <=
                      context.memory().free_bytes() / 3 * 2;
    if (fits)
      return header_.item_bytes == sizeof(float) &&
             read_whole(context.threads(), context.memory(), table);
    if (header_.data_offset % header_.item_bytes != 0) return false;
    if (header_.item_bytes == sizeof(float)) return map_whole<float>(context, table);
    return header_.item_bytes == sizeof(double) && map_whole<double>(context, table);
  }

 private:
  bool read_whole(const Threads& threads, const Memory& memory, NumericTable& table) const {
    // A task covers whole huge pages, and checks each piece while it is still in the cache.
    constexpr std::size_t task_values = std::size_t{1} << 21;
    constexpr std::size_t piece_values = std::size_t{1} << 16;
    Matrix<float> matrix(rest_.size(), header_.columns, memory);
    std::atomic<bool> finite = true;
    threads.for_ranges(matrix.values().size(), task_values, [&](Range task, std::size_t) {
      for (std::size_t first = task.begin; first < task.end && finite; first += piece_values) {
        const auto piece = matrix.values().subspan(first, std::min(piece_values, task.end - first));
        read_items(rest_.begin * header_.columns + first,
                   {reinterpret_cast<char*>(piece.data()), piece.size_bytes()});
        if (!all_finite<float>(piece)) finite = false;
      }
    });
    if (finite) table.values = std::move(matrix);
    return finite;
  }

  // The file itself serves as the spilled copy.
  template <class Real>
  bool map_whole(Context& context, NumericTable& table) const {
    const std::size_t offset = header_.data_offset + rest_.begin * header_.columns * sizeof(Real);
    auto values = Buffer<Real>::map_file(file_.descriptor(), offset, rest_.size() * header_.columns,
                                         context.memory());
    std::atomic<bool> finite = true;
    context.threads().for_ranges(values.size(), 1 << 17, [&](Range task, std::size_t) {
      context.report({.phase = "reading",
                      .done = static_cast<double>(task.begin),
                      .total = static_cast<double>(values.size())});
      if (finite && !context.is_asked_to_stop() &&
          !all_finite<Real>({&values[task.begin], task.size()}))
        finite = false;
    });
    if (finite) table.values = Matrix(std::move(values), rest_.size(), header_.columns);
    return finite;
  }

  void read_items(std::size_t first_item, std::span<char> bytes) const {
    if (file_.read(header_.data_offset + first_item * header_.item_bytes, bytes) < bytes.size()) {
      throw InputError("the file was truncated while it was being read");
    }
    for (std::size_t at = 0; header_.swapped && at < bytes.size(); at += header_.item_bytes) {
      std::reverse(&bytes[at], &bytes[at] + header_.item_bytes);
    }
  }

  void decode(Range rows, RowBatch& batch) const {
    batch.reset(rows.size(), columns_.size());
    std::vector<char> block;
    if (takes_rows_whole_ && texts_.empty() && convert_ == convert<double>) {
      read_items(rows.begin * header_.columns, {reinterpret_cast<char*>(batch.values.data()),
                                                batch.values.size() * sizeof(double)});
    } else if (!header_.fortran_order) {
      block.resize(rows.size() * header_.columns * header_.item_bytes);
      read_items(rows.begin * header_.columns, block);
      if (takes_rows_whole_) convert_(block, batch.values.data(), 1);
    }
    for (std::size_t index = 0; !takes_rows_whole_ && index < columns_.size(); ++index) {
      convert_(column_bytes(columns_[index], rows, block), &batch.values[index], batch.width);
    }
    batch.ids.resize(rows.size() * texts_.size());
    for (std::size_t index = 0; index < texts_.size(); ++index) {
      std::size_t at = index;
      for (std::string& text : as_text(column_bytes(texts_[index], rows, block)))
        batch.ids[std::exchange(at, at + texts_.size())] = std::move(text);
    }
    screen_binary(batch, request_, schema_, columns_, rows.begin);
  }

  // In C order, `block` holds the rows.
  [[nodiscard]] std::vector<char> column_bytes(std::size_t column, Range rows,
                                               const std::vector<char>& block) const {
    const std::size_t item = header_.item_bytes;
    std::vector<char> bytes(rows.size() * item);
    if (header_.fortran_order) {
      read_items(column * header_.rows + rows.begin, bytes);
      return bytes;
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::memcpy(&bytes[row * item], &block[(row * header_.columns + column) * item], item);
    }
    return bytes;
  }

  [[nodiscard]] std::vector<std::string> as_text(std::span<const char> bytes) const {
    std::vector<std::string> texts;
    for (std::size_t at = 0; at < bytes.size(); at += header_.item_bytes) {
      const auto item = bytes.subspan(at, header_.item_bytes);
      if (header_.kind != 'f' && item.size() == sizeof(std::uint64_t)) {
        std::uint64_t bits = 0;  // A double would round it.
        std::memcpy(&bits, item.data(), sizeof(bits));
        texts.push_back(header_.kind == 'u' ? fmt::to_string(bits)
                                            : fmt::to_string(static_cast<std::int64_t>(bits)));
      } else {
        double value = 0;
        convert_(item, &value, 1);
        texts.push_back(fmt::to_string(value));
      }
    }
    return texts;
  }

  const InputFile& file_;
  const Request& request_;
  NpyHeader header_;
  Convert convert_;
  Schema schema_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> texts_;
  bool has_weights_ = false;
  bool takes_rows_whole_ = false;
  Range rest_;
};
}  // namespace

std::unique_ptr<RowSource> open_npy(const InputFile& file, const Request& request) {
  return std::make_unique<NpySource>(file, request);
}
}  // namespace whorl::io
