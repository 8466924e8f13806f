#include "whorl/io/text/decoding.hpp"

#include <arrow/util/utf8.h>
#include <fmt/format.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
constexpr const char* ends_early = "the file is truncated: its compressed data ends early";

// What has been read from a stream and not yet used.
class Backlog {
 public:
  explicit Backlog(ByteStream source) : source_(std::move(source)) {}

  [[nodiscard]] std::span<char> bytes() { return std::span(buffer_).subspan(used_); }
  void use(std::size_t count) { used_ += count; }

  /// False at the end of the stream.
  bool fetch() {
    constexpr std::size_t step = std::size_t{1} << 16;
    buffer_.erase(0, std::exchange(used_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + step);
    buffer_.resize(kept + source_(std::span(buffer_).subspan(kept)));
    return buffer_.size() > kept;
  }

 private:
  ByteStream source_;
  std::string buffer_;
  std::size_t used_ = 0;
};

/// ISA-L inflates several times as fast as zlib.
class Inflater {
 public:
  explicit Inflater(ByteStream source) : input_(std::move(source)) { begin_member(); }

  std::size_t inflate(std::span<char> output) {
    while (true) {
      const bool has_input = !input_.bytes().empty() || input_.fetch();
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (!has_input) return 0;
        begin_member();
      }
      state_.next_in = reinterpret_cast<std::uint8_t*>(input_.bytes().data());
      state_.avail_in = static_cast<std::uint32_t>(input_.bytes().size());
      state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
      state_.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(output.size(), 1 << 30));
      const int status =
          is_in_header_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
      if (status < 0) throw InputError(std::string(damaged_file));
      is_in_header_ = is_in_header_ && status != ISAL_DECOMP_OK;
      input_.use(input_.bytes().size() - state_.avail_in);
      if (const auto bytes = reinterpret_cast<char*>(state_.next_out) - output.data(); bytes > 0)
        return static_cast<std::size_t>(bytes);
      if (!has_input && state_.block_state != ISAL_BLOCK_FINISH) throw InputError(ends_early);
    }
  }

 private:
  void begin_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    is_in_header_ = true;
  }

  Backlog input_;
  inflate_state state_{};
  isal_gzip_header header_{};
  bool is_in_header_ = true;
};

ByteStream from_zstd(ByteStream source) {
  return [input = Backlog(std::move(source)),
          decompressor = checked(make_codec(Compression::zstd)->MakeDecompressor()),
          member_ended = false](std::span<char> output) mutable -> std::size_t {
    while (true) {
      const bool has_input = !input.bytes().empty() || input.fetch();
      if (member_ended && !has_input) return 0;
      if (member_ended) check(decompressor->Reset());
      const auto step = checked(decompressor->Decompress(
          std::ssize(input.bytes()), reinterpret_cast<std::uint8_t*>(input.bytes().data()),
          std::ssize(output), reinterpret_cast<std::uint8_t*>(output.data())));
      input.use(static_cast<std::size_t>(step.bytes_read));
      member_ended = decompressor->IsFinished();
      if (step.bytes_written > 0) return static_cast<std::size_t>(step.bytes_written);
      if (step.bytes_read == 0 && !member_ended) throw InputError(ends_early);
    }
  };
}

ByteStream converted(ByteStream source, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw UsageError(fmt::format("--encoding {} is unknown; iconv -l lists the names", encoding));
  }
  return [input = Backlog(std::move(source)), encoding,
          converter = std::shared_ptr<void>(opened, iconv_close)](std::span<char> output) mutable {
    while (true) {
      char* from = input.bytes().data();
      char* to = output.data();
      std::size_t unread = input.bytes().size();
      std::size_t room = output.size();
      const bool is_invalid =
          iconv(converter.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1) &&
          errno == EILSEQ;
      input.use(input.bytes().size() - unread);
      if (room < output.size()) return output.size() - room;
      if (!is_invalid && input.fetch()) continue;
      if (unread == 0) return std::size_t{0};
      throw InputError(is_invalid ? fmt::format("it is not {} text; check --encoding", encoding)
                                  : "the file is truncated inside a character");
    }
  };
}
}  // namespace

ByteStream raw_bytes(const InputFile& file, Range bytes) {
  return [&file, bytes](std::span<char> output) mutable {
    const std::size_t count =
        file.read(bytes.begin, output.first(std::min(output.size(), bytes.size())));
    bytes.begin += count;
    return count;
  };
}

ByteStream decompressed(ByteStream source, Compression compression) {
  if (compression == Compression::none) return source;
  if (compression == Compression::zstd) return from_zstd(std::move(source));
  return std::bind_front(&Inflater::inflate, std::make_shared<Inflater>(std::move(source)));
}

ByteStream decoded_text(const InputFile& file, const std::string& encoding) {
  ByteStream stream = decompressed(raw_bytes(file, {0, std::numeric_limits<std::size_t>::max()}),
                                   format_of_signature(file.signature()).compression);
  return encoding.empty() ? stream : converted(std::move(stream), encoding);
}

ByteStream with_tabs_for_double_colons(ByteStream source) {
  return [input = Backlog(std::move(source))](std::span<char> output) mutable {
    // The last byte waits for the next, which may be its other half.
    bool has_ended = false;
    while (input.bytes().size() < 2 && !has_ended) has_ended = !input.fetch();
    const std::span<char> bytes = input.bytes();
    std::size_t read = 0;
    std::size_t written = 0;
    while (read + (has_ended ? 0 : 1) < bytes.size() && written < output.size()) {
      const bool is_pair = bytes[read] == ':' && read + 1 < bytes.size() && bytes[read + 1] == ':';
      output[written++] = is_pair ? '\t' : bytes[read];
      read += is_pair ? 2 : 1;
    }
    input.use(read);
    return written;
  };
}

bool is_utf8(std::string_view text) {
  static std::once_flag tables_made;
  std::call_once(tables_made, arrow::util::InitializeUTF8);
  return text.find('\0') == std::string_view::npos && arrow::util::ValidateUTF8(text);
}

std::string as_utf8(std::string text) {
  if (!is_utf8(text))
    std::ranges::replace_if(text, [](char byte) { return (byte & 0x80) != 0; }, '?');
  return text;
}

void require_text(std::string_view text, std::size_t first_line, const Request& request) {
  if (is_utf8(text)) return;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find_first_of("\r\n", start)) != std::string_view::npos &&
                            is_utf8(text.substr(start, end - start));) {
    start = end + 1;
  }
  const bool has_zeros = text.find('\0') != std::string_view::npos;
  throw InputError(fmt::format(
      "line {}: {}{}", first_line + count_line_breaks(text.substr(0, start)),
      has_zeros ? "this is binary data or UTF-16, not UTF-8 text" : "this is not UTF-8 text",
      request.advice(fmt::format("name the encoding, as in --encoding {}",
                                 has_zeros ? "utf-16" : "windows-1252"))));
}

void refuse_other_formats(std::string_view start) {
  static constexpr std::pair<std::string_view, std::string_view> kinds[] = {
      {"PK\3\4", "an Excel workbook or another ZIP archive (.xlsx, .ods, .npz)"},
      {"\xd0\xcf\x11\xe0", "an Excel .xls workbook"},
      {"\x89HDF", "an HDF5 file"},
      {"$FL2", "an SPSS .sav file"},
      {"$FL3", "an SPSS .zsav file"},
      {"<stata_dta>", "a Stata .dta file"},
      {"%PDF-", "a PDF document"},
      {"SQLite format 3", "an SQLite database"},
      {"\xfd"
       "7zXZ",
       "compressed with xz"},
      {"BZh91AY", "compressed with bzip2"},
      {"\x93NUMPY", "a compressed .npy file"},
      {"PAR1\x15", "a compressed Parquet file"}};
  for (const auto& [signature, kind] : kinds) {
    if (!start.starts_with(signature)) continue;
    throw InputError(fmt::format(
        "it is {}, not text; save the table as CSV, TSV (plain, .gz or .zst), Parquet, Arrow or "
        ".npy",
        kind));
  }
}
}  // namespace whorl::io
