#include <fmt/format.h>

#include <filesystem>

#include "whorl/cluster/collectives.hpp"
#include "whorl/io/corpus/bags.hpp"
#include "whorl/io/corpus/sources.hpp"
#include "whorl/io/text/records.hpp"
#include "whorl/runtime/group_rows.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
namespace fs = std::filesystem;
constexpr std::size_t max_document_bytes = std::size_t{1} << 30;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Below `folder`, sorted by their bytes, and without hidden ones.
std::vector<std::string> files_in(const fs::path& folder) try {
  std::vector<std::string> names;
  if (is_url(folder.native())) {
    names = object_stores().list(folder);
    std::erase_if(names, [](const std::string& name) {
      return ("/" + name).find("/.") != std::string::npos;
    });
    return names;
  }
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      names.push_back(entry->path().lexically_relative(folder));
    }
  }
  std::ranges::sort(names);
  return names;
} catch (const fs::filesystem_error& error) {
  throw InputError(
      fmt::format("can't list {}: {}", error.path1().string(), error.code().message()));
}

/// Puts documents that the ranks read by turns into their order. `numbers` are those of this
/// rank's.
void put_in_order(Context& context, Corpus& corpus, std::span<const std::size_t> numbers) {
  const Range own =
      even_share(corpus.total_documents, context.cluster().rank(), context.cluster().size());
  corpus.documents =
      group_rows<lda::Count>(context, own, numbers.size(), [&](std::size_t row, const auto& emit) {
        for (const lda::Count count : corpus.documents.row(row)) emit(numbers[row], count);
      });
  const std::vector<std::size_t> ends = context.cluster().allgather(own.end);
  std::vector<ByteWriter> writers(ends.size());
  for (std::size_t row = 0; row < numbers.size(); ++row)
    detail::pack(writers[std::ranges::upper_bound(ends, numbers[row]) - ends.begin()], numbers[row],
                 std::string(corpus.openings[row]));
  std::vector<std::string> openings(own.size());
  for (Bytes& parcel : detail::exchange(context.cluster(), writers))
    detail::unpack<std::string>(parcel, [&](std::size_t number, std::string text) {
      openings[number - own.begin] = std::move(text);
    });
  corpus.openings = {};
  for (const std::string& opening : openings) corpus.openings.push_back(opening, context.memory());
}
}  // namespace

void Lines::Chunk::for_each(const std::function<void(std::string_view, std::size_t)>& take) const {
  require_text(text, first_line, {});
  std::size_t line = first_line;
  for (std::string_view rest = text; !rest.empty(); ++line) {
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        rest.begin());
    take(rest.substr(0, length), line);
    rest.remove_prefix(
        std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1)));
  }
}

Lines::Lines(ByteStream stream) : stream_(std::move(stream)) {
  take();
  refuse_other_formats(next_.text);
  if (next_.text.starts_with(byte_order_mark)) next_.text.erase(0, byte_order_mark.size());
}

Lines::Chunk Lines::take() {
  constexpr std::size_t step = std::size_t{1} << 17;
  Chunk coming{std::exchange(rest_, {}), next_.first_line + count_line_breaks(next_.text)};
  std::string& text = coming.text;
  for (std::size_t searched = 0;;) {
    const std::size_t had = text.size();
    text.resize(had + step);
    text.resize(had + stream_(std::span(text).subspan(had)));
    if (text.size() == had) break;
    if (text.size() < step) continue;
    // A CR at the very end may have its LF still to come.
    const std::size_t end =
        std::string_view(text)
            .substr(searched, text.size() - searched - (text.ends_with('\r') ? 1 : 0))
            .find_last_of("\r\n");
    if (end != std::string::npos) {
      rest_ = text.substr(searched + end + 1);
      text.resize(searched + end + 1);
      break;
    }
    searched = text.size() - 1;
    if (text.size() > max_document_bytes)
      throw InputError(fmt::format("line {} is longer than the limit of 1 GiB", coming.first_line));
  }
  return std::exchange(next_, std::move(coming));
}

std::string read_whole_text(const std::string& path, const std::string& encoding) try {
  const InputFile file(path);
  const ByteStream stream = decoded_text(file, encoding);
  std::string text(std::min(file.size(), max_document_bytes) + 64, '\0');
  std::size_t size = 0;
  while (const std::size_t count = stream(std::span(text).subspan(size))) {
    size += count;
    if (size > max_document_bytes) throw InputError("it is longer than the limit of 1 GiB");
    if (text.size() - size < 32) text.resize(2 * text.size());
  }
  text.resize(size);
  refuse_other_formats(text);
  require_text(text, 1, {});
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", path, error.what()));
}

Corpus read_lines(Context& context, Lines* lines, const CorpusOptions& options) {
  Cluster& cluster = context.cluster();
  const std::size_t chunks_each = 8 * cluster.allreduce(context.threads().count(), Max{});
  Bags bags(context, options.is_pretokenized);
  std::vector<std::size_t> numbers;
  for (bool goes_on = true; goes_on;) {
    std::vector<ByteWriter> writers(cluster.size());
    cluster.together([&] {
      for (std::size_t index = 0;
           lines != nullptr && !lines->peek().text.empty() && index < chunks_each * cluster.size();
           ++index) {
        const Lines::Chunk chunk = lines->take();
        writers[index / chunks_each].write(chunk.text);
        writers[index / chunks_each].write(chunk.first_line);
      }
    });
    const Bytes parcel = std::move(detail::exchange(cluster, writers).front());
    std::vector<Lines::Chunk> chunks;
    for (ByteReader reader(parcel); !reader.done();)
      chunks.push_back({reader.read<std::string>(), reader.read<std::size_t>()});
    std::vector<std::size_t> counts(chunks.size());
    cluster.together([&] {
      bags.add_all(chunks.size(), [&](std::size_t task, Bags::Batch& batch, std::size_t thread) {
        chunks[task].for_each(
            [&](std::string_view line, std::size_t) { bags.count(line, batch, thread); });
        counts[task] = batch.documents.rows();
      });
    });
    for (std::size_t task = 0; cluster.size() > 1 && task < chunks.size(); ++task) {
      for (std::size_t line = 0; line < counts[task]; ++line)
        numbers.push_back(chunks[task].first_line + line - 1);
    }
    context.stop_if_asked();
    goes_on = lines != nullptr && !lines->peek().text.empty();
    cluster.broadcast(goes_on);
  }
  Corpus corpus = bags.finish();
  if (cluster.size() > 1) put_in_order(context, corpus, numbers);
  return corpus;
}

Corpus read_folder(Context& context, const std::string& path, const CorpusOptions& options) {
  Cluster& cluster = context.cluster();
  std::vector<std::string> names;
  cluster.together([&] {
    if (cluster.is_root()) names = files_in(path);
  });
  cluster.broadcast(names);
  const Range own = even_share(names.size(), cluster.rank(), cluster.size());
  Bags bags(context, options.is_pretokenized);
  cluster.together([&] {
    bags.add_all(own.size(), [&](std::size_t task, Bags::Batch& batch, std::size_t thread) {
      bags.count(read_whole_text(fs::path(path) / names[own.begin + task], options.table.encoding),
                 batch, thread);
    });
  });
  Corpus corpus = bags.finish();
  corpus.id_name = "document";
  for (std::size_t file = own.begin; file < own.end; ++file)
    corpus.ids.push_back(as_utf8(names[file]), context.memory());
  return corpus;
}
}  // namespace whorl::io
