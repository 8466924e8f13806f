#include <fmt/format.h>

#include <numeric>

#include "whorl/io/file_format.hpp"
#include "whorl/io/graph/line_parser.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
constexpr auto npos = std::string::npos;
// With this delimiter a quote opens only at the start of a line.
constexpr char no_delimiter = '\0';

class TextList final : public ListFile {
 public:
  TextList(Context& context, const InputFile* file, bool is_shared, const ListRequest& request)
      : context_(context), file_(file), request_(request) {
    Cluster& cluster = context.cluster();
    std::string head;
    cluster.together([&] {
      if (!cluster.is_root()) return;
      is_plain_file_ = is_shared && request.options.encoding.empty() &&
                       format_of_signature(file->signature()).compression == Compression::none;
      cutter_.emplace(decoded_text(*file, request.options.encoding));
      // The rows may start after a long run of comments.
      for (std::size_t bytes = 1 << 16; head.size() >= bytes / 8 || head.empty(); bytes *= 4) {
        head = cutter_->head(bytes);
        if (head.empty() || has_enough_rows(head) || bytes >= max_record_bytes) break;
      }
    });
    cluster.broadcast(head);
    cluster.broadcast(is_plain_file_);
    layout_ = detect_layout(head, request);
    if (cutter_) cutter_->skip_to(layout_.body);
    if (is_plain_file_ && !head.empty()) {
      const double lines_per_byte =
          static_cast<double>(count_line_breaks(head)) / static_cast<double>(head.size());
      layout_.shape.expected_rows =
          static_cast<std::size_t>(lines_per_byte * static_cast<double>(file->size())) /
          cluster.size();
    }
  }

  [[nodiscard]] ListShape shape() const override { return layout_.shape; }

  void read(const ListSink& sink) override {
    if (layout_.matrix) add_matrix_vertices(*layout_.matrix, sink);
    for (std::size_t thread = 0; thread < context_.threads().count(); ++thread)
      parsers_.emplace_back(layout_, request_, sink.dictionary);
    if (is_plain_file_) {
      read_in_pieces(sink);
    } else {
      read_in_turn(sink);
    }
    const std::size_t rows = context_.cluster().allreduce(rows_.load(), Sum{});
    const std::size_t promised = layout_.matrix ? layout_.matrix->entries.value_or(rows) : rows;
    if (rows != promised) {
      throw InputError(
          fmt::format("it promises {} entries and has {}; it may be truncated", promised, rows));
    }
  }

 private:
  void add_matrix_vertices(const LineLayout::Matrix& matrix, const ListSink& sink) {
    Cluster& cluster = context_.cluster();
    const Range own = even_share(matrix.vertices, cluster.rank(), cluster.size());
    cluster.together([&] {
      if (own.size() >> 31 != 0) throw InputError("a rank can take 2 billion vertices at most");
      graph::detail::require_room(context_.memory(), 48 * own.size());
      context_.threads().for_ranges(own.size(), 1 << 14, [&](Range some, std::size_t thread) {
        std::vector<graph::Id> ids(some.size());
        std::iota(ids.begin(), ids.end(), own.begin + some.begin + 1);
        sink.vertices(ids, thread);
      });
    });
  }

  /// line_of(offset) is the number of the line that starts there in the text.
  template <class LineOf>
  void parse(std::string& text, std::size_t from, const ListSink& sink, std::size_t thread,
             const LineOf& line_of) {
    const std::size_t size = text.size();
    text.append(1 + LineParser::padding, '\n');
    LineParser& parser = parsers_[thread];
    if (const auto fault = parser.parse(std::string_view(text).substr(from, size - from)))
      throw InputError(fmt::format("line {}: {}", line_of(from + fault->offset), fault->cause));
    sink.rows(parser.rows().ids, parser.rows().values, thread);
    rows_ += parser.rows().ids.size() / request_.ids;
  }

  [[nodiscard]] std::size_t line_at(std::size_t offset) const {
    std::size_t line = 1;
    std::string text;
    for (std::size_t done = 0; done < offset; done += text.size()) {
      text.resize(std::min<std::size_t>(offset - done, 1 << 20));
      std::ignore = file_->read(done, text);
      if (text.ends_with('\r') && done + text.size() < offset) text.pop_back();
      line += count_line_breaks(text);
    }
    return line;
  }

  /// From the byte before the `piece` to the end of the last line that starts in it.
  void load(Range piece, std::string& text) const {
    constexpr std::size_t usual_line = 256;
    const std::size_t start = piece.begin - (piece.begin > layout_.body.offset ? 1 : 0);
    std::size_t size = 0;
    for (std::size_t extra = usual_line;; extra *= 8) {
      text.resize(piece.end - start + extra);
      size += file_->read(start + size, std::span(text).subspan(size));
      const bool has_ended = size < text.size();
      text.resize(size);
      const std::size_t end = text.find_first_of("\r\n", piece.end - start - 1);
      if (end != npos) text.resize(end + 1);
      if (end != npos || has_ended) return;
      if (text.find_first_of("\r\n") == npos && start < piece.begin) return;
      if (extra > max_record_bytes) {
        throw InputError(fmt::format("line {}: it runs on past the limit of {} MiB",
                                     line_at(piece.end), max_record_bytes >> 20));
      }
    }
  }

  void read_in_pieces(const ListSink& sink) {
    constexpr std::size_t piece_bytes = std::size_t{1} << 18;
    Cluster& cluster = context_.cluster();
    const std::size_t body = layout_.body.offset;
    const Range own =
        even_share(file_->size() - std::min(body, file_->size()), cluster.rank(), cluster.size());
    std::vector<graph::detail::Padded<std::string>> texts(parsers_.size());
    cluster.together([&] {
      context_.threads().for_ranges(own.size(), piece_bytes, [&](Range part, std::size_t thread) {
        if (context_.is_asked_to_stop()) return;
        context_.report(
            {"reading", "bytes", static_cast<double>(part.begin), static_cast<double>(own.size())});
        const Range piece{body + own.begin + part.begin, body + own.begin + part.end};
        std::string& text = texts[thread];
        load(piece, text);
        const bool is_first = piece.begin == body;
        const std::size_t before = is_first ? 0 : text.find_first_of("\r\n");
        if (before == npos) return;
        parse(text, before, sink, thread, [&](std::size_t offset) {
          return line_at(piece.begin - (is_first ? 0 : 1) + offset);
        });
      });
    });
    context_.stop_if_asked();
  }

  /// The root cuts the text, and deals it out.
  void read_in_turn(const ListSink& sink) {
    Cluster& cluster = context_.cluster();
    const std::size_t chunks_per_rank = cluster.allreduce(4 * parsers_.size(), Min{});
    for (bool has_more = true; has_more; cluster.broadcast(has_more)) {
      std::vector<Bytes> parcels(cluster.size());
      cluster.together([&] {
        for (std::size_t rank = 0; cutter_ && rank < parcels.size(); ++rank) {
          ByteWriter writer;
          for (std::size_t count = 0; count < chunks_per_rank && has_more; ++count) {
            const std::optional<TextChunk> chunk = cutter_->next(no_delimiter);
            has_more = chunk.has_value();
            if (!chunk) break;
            writer.write(chunk->start.line);
            writer.write(chunk->text);
          }
          parcels[rank] = writer.take();
        }
      });
      context_.stop_if_asked();
      if (cutter_)
        context_.report({"reading", "bytes", static_cast<double>(cutter_->place().offset)});
      parcels = cluster.exchange(std::move(parcels));
      std::vector<std::pair<std::size_t, std::string>> chunks;
      for (ByteReader reader(parcels.front()); !reader.done();) {
        const auto line = reader.read<std::size_t>();
        chunks.emplace_back(line, reader.read<std::string>());
      }
      cluster.together([&] {
        context_.threads().for_each(chunks.size(), [&](std::size_t index, std::size_t thread) {
          std::string& text = chunks[index].second;
          parse(text, 0, sink, thread, [&](std::size_t offset) {
            return chunks[index].first +
                   count_line_breaks(std::string_view(text).substr(0, offset));
          });
        });
      });
    }
  }

  Context& context_;
  const InputFile* file_;
  const ListRequest& request_;
  bool is_plain_file_ = false;
  std::optional<Cutter> cutter_;  // On the root.
  LineLayout layout_;
  std::vector<LineParser> parsers_;
  std::atomic<std::size_t> rows_ = 0;
};
}  // namespace

std::unique_ptr<ListFile> open_text_list(Context& context, const InputFile* file, bool is_shared,
                                         const ListRequest& request) {
  return std::make_unique<TextList>(context, file, is_shared, request);
}
}  // namespace whorl::io
