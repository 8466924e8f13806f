#include "whorl/io/query/parquet_column.hpp"

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <numeric>

#include "whorl/io/arrow_status.hpp"

namespace whorl::io {
namespace {
using namespace sql;
using parquet::Encoding;

void require(bool is_sound) {
  if (!is_sound) throw InputError(std::string(damaged_file));
}

bool has_deltas(Encoding::type encoding, const PlainValues& format) {
  return encoding == Encoding::DELTA_BINARY_PACKED &&
         (format.physical == parquet::Type::INT32 || format.physical == parquet::Type::INT64);
}

class PageColumn final : public ChunkReader {
 public:
  using OpenPages = std::function<std::unique_ptr<parquet::PageReader>(arrow::Compression::type)>;

  PageColumn(OpenPages open, arrow::Compression::type compression, bool is_optional,
             const PlainValues& format, std::size_t rows)
      : open_(std::move(open)),
        compression_(compression),
        is_optional_(is_optional),
        format_(format),
        rows_left_(rows),
        pages_(open_(arrow::Compression::UNCOMPRESSED)) {}

  std::size_t advance(std::size_t rows) override {
    all_codes_.reset();
    for (row_ += rows; row_ == page_rows_;) {
      const auto page = pages_->NextPage();
      require(page != nullptr);
      if (page->type() != parquet::PageType::DATA_PAGE &&
          page->type() != parquet::PageType::DATA_PAGE_V2)
        continue;
      page_ = std::static_pointer_cast<parquet::DataPage>(page);
      page_rows_ = page_->num_values();
      require(page_rows_ <= rows_left_);
      rows_left_ -= page_rows_;
      row_ = 0;
      is_unpacked_ = false;
    }
    return page_rows_ - row_;
  }

  Vector read(std::size_t count, const Picks* picked) override {
    if (const auto coding = coded(count, picked)) {
      Vector entries = *coding->dictionary;
      if (nulls_.empty()) entries.nulls.reset();
      Vector cells = entries.take(coding->codes);
      cells.coding = coding;
      return cells;
    }
    const Present present = start(count, picked);
    Vector values = after_.plain.read(present.count, nulls_.empty() ? picked : &present.values);
    if (values.type.is_text()) values.heap = bytes_;
    if (nulls_.empty()) return values;
    Vector cells = Vector::all_null(values.type, picked != nullptr ? picked->size() : count);
    scatter_cells(values.values.get(), present.places, values.type.width(), cells.values.get());
    for (const std::uint32_t place : present.places) cells.nulls.get()[place] = 0;
    cells.heap = values.heap;
    return cells;
  }

  std::shared_ptr<const Coding> coded(std::size_t count, const Picks* picked) override {
    if (!is_coded()) return nullptr;
    if (!dictionary_) read_dictionary();
    const bool wants_most = picked == nullptr || picked->size() > count / 4;
    if (!all_codes_ && wants_most) all_codes_ = read_codes(count, nullptr);
    if (!all_codes_) return read_codes(count, picked);
    if (picked == nullptr) return all_codes_;
    auto coding = std::make_shared<Coding>(Coding{dictionary_, Picks(picked->size())});
    std::ranges::transform(
        *picked, coding->codes.begin(),
        [codes = all_codes_->codes.data()](std::uint32_t row) { return codes[row]; });
    return coding;
  }

 private:
  /// Before some row of the page.
  struct Position {
    std::size_t row = 0;
    PlainValues plain;
    Runs codes;
  };
  /// The values of a batch. With NULLs: those that are picked, and their places in the result.
  struct Present {
    std::size_t count;
    Picks values;
    Picks places;
  };

  [[nodiscard]] bool is_coded() const {
    return page_->encoding() == Encoding::RLE_DICTIONARY ||
           page_->encoding() == Encoding::PLAIN_DICTIONARY;
  }

  /// The last entry is NULL.
  void read_dictionary() {
    const auto pages = open_(compression_);
    const auto page = pages->NextPage();
    require(page && page->type() == parquet::PageType::DICTIONARY_PAGE);
    const auto bytes = std::make_shared_for_overwrite<std::uint8_t[]>(page->size() + slack);
    PlainValues plain = format_;
    plain.rest = {bytes.get(), std::copy_n(page->data(), page->size(), bytes.get())};
    const Vector values =
        plain.read(static_cast<const parquet::DictionaryPage&>(*page).num_values(), nullptr);
    Vector entries(values.type, values.size + 1);
    const std::size_t width = values.type.width();
    std::fill_n(std::copy_n(values.cells<char>(), values.size * width, entries.cells<char>()),
                width, 0);
    entries.own_nulls()[values.size] = 1;
    if (values.type.is_text()) entries.heap = bytes;
    dictionary_ = std::make_shared<Vector>(std::move(entries));
  }

  /// All but the first `plain` bytes may be compressed.
  ByteSpan unpacked(std::size_t plain, bool is_compressed) {
    const std::size_t stored = page_->size();
    const std::size_t size = is_compressed ? page_->uncompressed_size() : stored;
    require(plain <= std::min(size, stored));
    if (bytes_.use_count() != 1 || room_ < size)
      bytes_ = std::make_shared_for_overwrite<std::uint8_t[]>((room_ = size) + slack);
    std::copy_n(page_->data(), is_compressed ? plain : size, bytes_.get());
    if (!is_compressed || size == plain) return {bytes_.get(), size};
    if (!codec_) codec_ = parquet::GetCodec(compression_);
    const auto wanted = static_cast<std::int64_t>(size - plain);
    require(checked(codec_->Decompress(static_cast<std::int64_t>(stored - plain),
                                       page_->data() + plain, wanted, bytes_.get() + plain)) ==
            wanted);
    return {bytes_.get(), size};
  }

  void unpack_page() {
    const bool has_codec = compression_ != arrow::Compression::UNCOMPRESSED;
    ByteSpan bytes;
    std::size_t level_bytes = 0;
    if (page_->type() == parquet::PageType::DATA_PAGE_V2) {
      const auto& page = static_cast<const parquet::DataPageV2&>(*page_);
      const std::size_t repeats = page.repetition_levels_byte_length();
      level_bytes = page.definition_levels_byte_length();
      bytes =
          unpacked(repeats + level_bytes,
                   has_codec && (page.is_compressed() || page.size() != page.uncompressed_size()))
              .subspan(repeats);
    } else {
      bytes = unpacked(0, has_codec);
      if (is_optional_) {
        require(bytes.size() >= 4 &&
                static_cast<const parquet::DataPageV1&>(*page_).definition_level_encoding() ==
                    Encoding::RLE);
        std::memcpy(&level_bytes, std::exchange(bytes, bytes.subspan(4)).data(), 4);
      }
    }
    require(level_bytes <= bytes.size());
    if (is_optional_) read_nulls(Runs(bytes.first(level_bytes), 1));
    bytes = bytes.subspan(level_bytes);
    after_ = {0, format_};
    after_.plain.rest = bytes;
    if (is_coded()) {
      if (!bytes.empty()) after_.codes = Runs(bytes.subspan(1), bytes[0]);
    } else if (page_->encoding() != Encoding::PLAIN && !bytes.empty()) {
      require(has_deltas(page_->encoding(), format_));
      undone_ = undo_deltas(bytes, format_.physical == parquet::Type::INT32 ? 4 : 8, page_rows_);
      after_.plain.rest = {undone_.data(), undone_.size() - slack};
    }
    before_ = after_;
    is_unpacked_ = true;
  }

  void read_nulls(Runs levels) {
    nulls_.clear();
    if (levels.repeats(1, page_rows_)) return;
    for (Picks some; nulls_.size() < page_rows_;) {
      some.resize(std::min(batch_rows, page_rows_ - nulls_.size()));
      levels.read(some.size(), some.data());
      nulls_.resize(nulls_.size() + some.size());
      std::ranges::transform(some, nulls_.end() - std::ssize(some), std::logical_not());
    }
    if (std::ranges::count(nulls_, 1) == 0) nulls_.clear();
  }

  [[nodiscard]] std::size_t values_in(std::size_t first, std::size_t count) const {
    return nulls_.empty() ? count
                          : std::count(nulls_.data() + first, nulls_.data() + first + count, 0);
  }

  /// Sets `after_` to the batch's start. Reading its values then takes that to its end.
  Present start(std::size_t count, const Picks* picked) {
    if (!is_unpacked_) unpack_page();
    if (after_.row <= row_) before_ = after_;
    if (const std::size_t skipped = values_in(before_.row, row_ - before_.row); skipped > 0) {
      const Picks none;
      is_coded() ? before_.codes.skip(skipped) : void(before_.plain.read(skipped, &none));
    }
    before_.row = row_;
    after_ = before_;
    after_.row += count;
    Present present{nulls_.empty() ? count : 0};
    for (std::uint32_t row = 0, place = 0; !nulls_.empty() && row < count; ++row) {
      const bool is_picked =
          picked == nullptr || (place < picked->size() && (*picked)[place] == row);
      const bool has_value = nulls_[row_ + row] == 0;
      if (is_picked && has_value)
        present.values.push_back(present.count), present.places.push_back(place);
      present.count += has_value ? 1 : 0;
      place += is_picked ? 1 : 0;
    }
    return present;
  }

  std::shared_ptr<const Coding> read_codes(std::size_t count, const Picks* picked) {
    const Present present = start(count, picked);
    const Picks* const wanted = picked == nullptr || nulls_.empty() ? picked : &present.values;
    Picks codes(wanted != nullptr ? wanted->size() : present.count);
    wanted != nullptr ? after_.codes.read(present.count, *wanted, codes.data())
                      : after_.codes.read(present.count, codes.data());
    const auto of_null = static_cast<std::uint32_t>(dictionary_->size - 1);
    std::uint32_t strays = 0;
    for (const std::uint32_t code : codes) strays |= code >= of_null ? 1 : 0;
    require(strays == 0);
    if (nulls_.empty()) return std::make_shared<Coding>(Coding{dictionary_, std::move(codes)});
    Picks all(picked != nullptr ? picked->size() : count, of_null);
    for (std::size_t at = 0; at < codes.size(); ++at) all[present.places[at]] = codes[at];
    return std::make_shared<Coding>(Coding{dictionary_, std::move(all)});
  }

  OpenPages open_;
  arrow::Compression::type compression_;
  bool is_optional_;
  PlainValues format_;
  std::size_t rows_left_;
  std::unique_ptr<parquet::PageReader> pages_;  // It leaves them compressed.
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<const Vector> dictionary_;

  std::shared_ptr<parquet::DataPage> page_;
  std::size_t page_rows_ = 0;
  std::size_t row_ = 0;
  bool is_unpacked_ = false;
  std::shared_ptr<std::uint8_t[]> bytes_;
  std::size_t room_ = 0;
  std::vector<std::uint8_t> undone_;
  std::vector<Flag> nulls_;  // Empty if the page has none.
  Position before_;
  Position after_;
  std::shared_ptr<const Coding> all_codes_;
};
}  // namespace

std::unique_ptr<ChunkReader> read_pages(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                        const parquet::ColumnChunkMetaData& chunk,
                                        const parquet::ColumnDescriptor& column,
                                        const PlainValues& format) {
  for (const Encoding::type encoding : chunk.encodings()) {
    if (encoding != Encoding::PLAIN && encoding != Encoding::RLE &&
        encoding != Encoding::BIT_PACKED && encoding != Encoding::PLAIN_DICTIONARY &&
        encoding != Encoding::RLE_DICTIONARY && !has_deltas(encoding, format))
      return nullptr;
  }
  std::int64_t start = chunk.data_page_offset();
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
    start = std::min(start, chunk.dictionary_page_offset());
  const std::int64_t size = chunk.total_compressed_size();
  require(start >= 0 && size >= 0 && size <= checked(file->GetSize()) - start);
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.set_page_checksum_verification(true);
  properties.enable_buffered_stream();
  properties.set_buffer_size(1 << 16);
  constexpr std::int64_t most_at_once = 2 << 20;
  const auto whole = size < most_at_once ? checked(file->ReadAt(start, size)) : nullptr;
  const auto open = [=, &column,
                     rows = chunk.num_values()](arrow::Compression::type compression) mutable {
    return parquet::PageReader::Open(whole ? std::make_shared<arrow::io::BufferReader>(whole)
                                           : properties.GetStream(file, start, size),
                                     rows, compression, properties, column);
  };
  return std::make_unique<PageColumn>(open, chunk.compression(), column.max_definition_level() > 0,
                                      format, chunk.num_values());
}
}  // namespace whorl::io
