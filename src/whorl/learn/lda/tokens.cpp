#include "whorl/learn/lda/tokens.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/words.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::lda {
std::size_t tokens_in(std::span<const Count> counts) {
  std::size_t tokens = 0;
  for (const Count count : counts) tokens += count.times;
  return tokens;
}

void check_documents(const Counts& documents, std::size_t words, Range rows) {
  if (words > max_words)
    throw InputError(fmt::format("there are more than the limit of {} words", grouped(max_words)));
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    std::size_t least = 0;
    for (const Count count : documents.row(row)) {
      if (count.of < least || count.of >= words || count.times == 0)
        throw InputError(
            "a document's counts must be above 0, and of ascending words of the vocabulary");
      least = count.of + 1;
    }
    if (tokens_in(documents.row(row)) > max_tokens)
      throw InputError(
          fmt::format("a document has more than the limit of {} tokens", grouped(max_tokens)));
  }
}

Vocabulary::Vocabulary(Cluster& cluster, const Counts& documents, std::size_t words,
                       const Grid& grid)
    : place_of(words), edges(grid.slices() + 1) {
  std::vector<std::size_t> tokens(words);
  for (const Count count : documents.entries()) tokens[count.of] += count.times;
  cluster.allreduce_each(std::span(tokens), Sum{});
  if (std::ranges::max(tokens) > max_tokens)
    throw InputError(
        fmt::format("a word occurs more than the limit of {} times", grouped(max_tokens)));
  std::vector<std::uint32_t> occurring;
  for (std::uint32_t word = 0; word < words; ++word) {
    if (tokens[word] > 0) occurring.push_back(word);
  }
  std::erase(tokens, 0);
  const std::vector<std::uint32_t> slices = deal_by_work(tokens, grid.slices());
  for (const std::uint32_t slice : slices) ++edges[slice + 1];
  std::inclusive_scan(edges.begin(), edges.end(), edges.begin());
  std::vector<std::size_t> next = edges;
  word_at.resize(occurring.size());
  tokens_at.resize(occurring.size());
  // The commonest come first, so that a cell's streams end at nearly the same time.
  std::vector<std::size_t> order(occurring.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return tokens[index]; });
  for (const std::size_t index : order) {
    const std::size_t place = next[slices[index]]++;
    place_of[occurring[index]] = static_cast<std::uint32_t>(place);
    word_at[place] = occurring[index];
    tokens_at[place] = static_cast<std::uint32_t>(tokens[index]);
  }
}

Tokens::Tokens(Context& context, const Counts& documents, const Vocabulary& vocabulary,
               const Grid& grid)
    : own_blocks(grid.blocks_of(context.cluster().rank(), context.cluster().size())),
      slices_(grid.slices()),
      runs_(own_blocks.size()),
      cells_(own_blocks.size()) {
  Cluster& cluster = context.cluster();
  const Memory& memory = context.memory();
  Buffer<std::size_t> lengths(documents.rows(), memory);
  for (std::size_t row = 0; row < documents.rows(); ++row)
    lengths[row] = tokens_in(documents.row(row));
  const std::vector<std::size_t> edges = cut_by_work(cluster, lengths, grid.blocks());
  own_documents = {edges[own_blocks.begin], edges[own_blocks.end]};
  if (cluster.allreduce(own_documents.size(), Max{}) > UINT32_MAX)
    throw InputError("a rank has more than the limit of 2^32 - 1 documents; use more ranks");
  for (std::size_t block = own_blocks.begin; block <= own_blocks.end; ++block)
    block_edges_.push_back(edges[block] - own_documents.begin);

  const Counts moved =
      cluster.size() == 1 ? Counts() : share_anew(context, documents, own_documents);
  const Counts& own = cluster.size() == 1 ? documents : moved;
  starts_ = Buffer<std::size_t>(own.rows() + 1, memory);
  for (std::size_t row = 0; row < own.rows(); ++row)
    starts_[row + 1] = starts_[row] + tokens_in(own.row(row));
  cluster.together([&] {
    documents_ = Buffer<std::uint32_t>(starts_[own.rows()], memory);
    topics = Buffer<Topic>(documents_.size(), memory);
    context.threads().for_each(blocks(), [&](std::size_t block, std::size_t) {
      fill_block(block, own, vocabulary, memory);
    });
  });
}

void Tokens::fill_block(std::size_t block, const Counts& documents, const Vocabulary& vocabulary,
                        const Memory& memory) {
  const Range own = documents_of(block);
  std::vector<std::size_t> next(vocabulary.size());
  for (std::size_t row = own.begin; row < own.end; ++row) {
    for (const Count count : documents.row(row)) next[vocabulary.place_of[count.of]] += count.times;
  }
  runs_[block] = Buffer<Run>(next.size() - std::ranges::count(next, 0), memory);
  Start end{0, starts_[own.begin]};
  cells_[block].push_back(end);
  for (std::size_t slice = 0; slice < slices_; ++slice) {
    for (std::size_t place = vocabulary.edges[slice]; place < vocabulary.edges[slice + 1];
         ++place) {
      if (next[place] == 0) continue;
      runs_[block][end.run++] = {static_cast<std::uint32_t>(place),
                                 static_cast<std::uint32_t>(next[place])};
      end.token += std::exchange(next[place], end.token);
    }
    cells_[block].push_back(end);
  }
  for (std::size_t row = own.begin; row < own.end; ++row) {
    for (const Count count : documents.row(row)) {
      std::size_t& at = next[vocabulary.place_of[count.of]];
      std::fill_n(&documents_[at], count.times, static_cast<std::uint32_t>(row));
      at += count.times;
    }
  }
}

Cell Tokens::cell(std::size_t block, Range slices) {
  const Start start = cells_[block][slices.begin];
  const Start end = cells_[block][slices.end];
  return {std::span(runs_[block]).subspan(start.run, end.run - start.run),
          documents_.data() + start.token, topics.data() + start.token, end.token - start.token};
}

void Tokens::count_documents(const Threads& threads, std::size_t topic_count, CountLists& lists) {
  threads.for_each(blocks(), [&](std::size_t block, std::size_t) {
    const Range own = documents_of(block);
    const std::size_t first = starts_[own.begin];
    std::vector<Topic> sorted(starts_[own.end] - first);
    by_document(block,
                [&](Topic topic, std::uint32_t, std::size_t at) { sorted[at - first] = topic; });
    TopicCounter counter(topic_count);
    for (std::size_t row = own.begin; row < own.end; ++row) {
      for (const Topic topic : std::span(sorted).subspan(starts_[row] - first, length_of(row)))
        counter.add(topic);
      lists.heads[row].length = 0;
      counter.drain([&](Count count) { lists.append(row, count); });
    }
  });
}
}  // namespace whorl::lda
