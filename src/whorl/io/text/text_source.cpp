#include <algorithm>
#include <limits>

#include "whorl/core/error.hpp"
#include "whorl/io/read/row_source.hpp"
#include "whorl/io/text/chunk_parser.hpp"
#include "whorl/io/text/cutter.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

// Where a stretch of text starts, and where each of its chunks ends.
using Landmarks = std::vector<TextPlace>;

// False if the text has a fault. The rank that reads that far will meet it again, and report it
// unless there is an earlier one.
bool survey(Cutter& cutter, char delimiter, Landmarks& landmarks) {
  landmarks = {cutter.place()};
  try {
    while (cutter.next(delimiter)) landmarks.push_back(cutter.place());
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// As MovieLens has it: in most lines there is "::", which outnumbers the commas, and in none a tab.
bool is_parted_by_double_colons(std::string_view head) {
  std::size_t pairs = 0;
  for (std::size_t at = 0; (at = head.find("::", at)) != std::string_view::npos; at += 2) ++pairs;
  return 2 * pairs > count_line_breaks(head) && head.find('\t') == std::string_view::npos &&
         std::ranges::count(head, ',') < static_cast<std::ptrdiff_t>(pairs);
}

class TextSource final : public RowSource {
 public:
  TextSource(const InputFile& file, const Request& request)
      : file_(file),
        request_(request),
        is_plain_(file.is_seekable() && request.options.encoding.empty() &&
                  format_of_signature(file.signature()).compression == Compression::none),
        cutter_(decoded_text(file, request.options.encoding)),
        head_(cutter_.head()) {
    refuse_other_formats(head_);
    if (head_.starts_with("%%MatrixMarket"))
      throw InputError("it is Matrix Market, not a table; save its entries as rows of CSV");
    if (!request.roles.empty() && !request.options.delimiter && is_parted_by_double_colons(head_)) {
      is_plain_ = false;
      has_double_colons_ = true;
      cutter_ = Cutter(with_tabs_for_double_colons(cutter_.release()));
      head_ = cutter_.head();
    }
    require_text(head_, 1, request);
    sample_ = take_sample(head_, request.options,
                          !request.roles.empty() && !request.options.columns.empty());
    // If an endless quote hides all rows, the cutter says so.
    if (sample_.rows.empty()) std::ignore = cutter_.next(sample_.delimiter);
    dialect_ = detect_dialect(sample_, request);
    cutter_.skip_to(dialect_.body);
  }

  [[nodiscard]] const Schema& schema() const override { return dialect_.schema; }
  [[nodiscard]] bool is_text() const override { return true; }

  std::size_t start(Cluster& cluster, const Selection& selection) override {
    const auto body = std::span(sample_.rows).subspan(dialect_.first_data_row);
    parser_ = std::make_unique<ChunkParser>(
        dialect_, selection,
        choose_number_style(body, dialect_.delimiter, selection.numeric(), request_), request_);
    if (cluster.size() == 1) return guess_rows();

    const Landmarks landmarks = find_landmarks(cluster);
    share_ = even_share(landmarks.back().record, cluster.rank(), cluster.size());
    const std::size_t rows = share_.size();
    if (cluster.rank() + 1 == cluster.size()) share_.end = unbounded;
    if (is_plain_) {
      const TextPlace nearest =
          *std::prev(std::ranges::upper_bound(landmarks, share_.begin, {}, &TextPlace::record));
      cutter_ = Cutter(raw_bytes(file_, {nearest.offset, unbounded}), nearest);
    }
    return rows;
  }

  BatchTask next() override {
    while (cutter_.place().record < share_.end) {
      auto chunk = cutter_.next(dialect_.delimiter);
      if (!chunk) break;
      if (cutter_.place().record <= share_.begin) continue;
      chunk->narrow_to(share_, dialect_.delimiter);
      return [this, text = std::move(*chunk)](RowBatch& batch) { parser_->parse(text, batch); };
    }
    return {};
  }

 private:
  [[nodiscard]] std::size_t guess_rows() const {
    if (!is_plain_) return 0;
    const std::string_view body = std::string_view(head_).substr(dialect_.body.offset);
    return (count_line_breaks(body) + 1) * file_.size() / std::max<std::size_t>(body.size(), 1);
  }

  [[nodiscard]] Landmarks find_landmarks(Cluster& cluster) const {
    Landmarks landmarks;
    if (is_plain_ && survey_in_parts(cluster, landmarks)) return landmarks;
    cluster.together([&] {
      if (!cluster.is_root()) return;
      const ByteStream text = decoded_text(file_, request_.options.encoding);
      Cutter cutter(has_double_colons_ ? with_tabs_for_double_colons(text) : text);
      std::ignore = cutter.head();
      cutter.skip_to(dialect_.body);
      survey(cutter, dialect_.delimiter, landmarks);
    });
    cluster.broadcast(landmarks);
    return landmarks;
  }

  // Each rank surveys the lines of an equal part of the bytes. That is right unless a part starts
  // inside quotes, and then the part before it ends inside them, which makes this return false.
  bool survey_in_parts(Cluster& cluster, Landmarks& landmarks) const {
    Landmarks own;
    cluster.together([&] {
      const std::size_t first = dialect_.body.offset;
      const Range part =
          even_share(std::max(file_.size(), first) - first, cluster.rank(), cluster.size());
      const auto edge = [&](std::size_t at) { return at == 0 ? first : line_start(first + at); };
      const Range bytes{edge(part.begin), edge(part.end)};
      Cutter cutter(raw_bytes(file_, bytes), {.offset = bytes.begin, .line = 0});
      if (!survey(cutter, dialect_.delimiter, own)) own.clear();
    });
    landmarks = {dialect_.body};
    for (const Landmarks& part : cluster.allgather(own)) {
      if (part.empty()) return false;
      const TextPlace base = landmarks.back();
      for (const TextPlace& place : part) {
        landmarks.push_back({place.offset, base.line + place.line, base.record + place.record});
      }
    }
    return true;
  }

  // The first place after `offset` that follows an LF, or else the file's end.
  [[nodiscard]] std::size_t line_start(std::size_t offset) const {
    std::string block(std::size_t{1} << 14, '\0');
    while (const std::size_t count = file_.read(offset, block)) {
      const std::size_t found = std::string_view(block).substr(0, count).find('\n');
      if (found != std::string_view::npos) return offset + found + 1;
      offset += count;
    }
    return offset;
  }

  const InputFile& file_;
  const Request& request_;
  bool is_plain_;  // The text's offsets are the file's.
  bool has_double_colons_ = false;
  Cutter cutter_;
  std::string head_;
  Sample sample_;
  Dialect dialect_;
  std::unique_ptr<ChunkParser> parser_;
  Range share_{0, unbounded};  // Of the body's records.
};
}  // namespace

std::unique_ptr<RowSource> open_text(const InputFile& file, const Request& request) {
  return std::make_unique<TextSource>(file, request);
}
}  // namespace whorl::io
