#include "whorl/learn/lda/word_topics.hpp"

#include "whorl/cluster/collectives.hpp"

namespace whorl::lda {
namespace {
/// Lists of ascending places. Each is the gap from the last place, its length, and its topics and
/// counts; each number has seven bits in a byte, and the eighth says that more follow.
class ListWriter {
 public:
  void begin(std::size_t place, std::size_t length) {
    put(place - std::exchange(place_, place));
    put(length);
  }
  void operator()(Count count) {
    put(count.of);
    put(count.times);
  }
  void add(std::size_t place, const CountLists& lists, std::size_t list) {
    std::size_t length = 0;
    lists.for_each(list, [&](Count) { ++length; });
    begin(place, length);
    lists.for_each(list, std::ref(*this));
  }
  [[nodiscard]] Bytes take() { return std::move(bytes_); }

 private:
  void put(std::size_t number) {
    for (; number >= 128; number >>= 7) bytes_.push_back(static_cast<std::byte>(number | 128));
    bytes_.push_back(static_cast<std::byte>(number));
  }

  Bytes bytes_;
  std::size_t place_ = 0;
};

class ListReader {
 public:
  static constexpr std::size_t no_more = SIZE_MAX;

  explicit ListReader(std::span<const std::byte> bytes) : rest_(bytes) { advance(); }

  /// Of the next list.
  [[nodiscard]] std::size_t place() const { return place_; }
  template <class Take>
  void take_list(const Take& take) {
    for (std::uint32_t left = get(); left > 0; --left) take(Count{get(), get()});
    advance();
  }
  /// The lists count from the place `first`.
  void append_all(CountLists& lists, std::size_t first) {
    while (place_ != no_more) take_list([&](Count count) { lists.append(place_ - first, count); });
  }

 private:
  void advance() { place_ = rest_.empty() ? no_more : place_ + get(); }
  std::uint32_t get() {
    for (std::uint32_t number = 0, shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint32_t>(rest_.front());
      rest_ = rest_.subspan(1);
      number |= (byte & 127) << shift;
      if (byte < 128) return number;
    }
  }

  std::span<const std::byte> rest_;
  std::size_t place_ = 0;
};

/// Their order is lost in the sums that merge() makes of them.
struct Join {
  void operator()(std::vector<Bytes>& into, std::vector<Bytes> from) const {
    std::ranges::move(from, std::back_inserter(into));
  }
};
}  // namespace

WordTopics::WordTopics(Context& context, const Vocabulary& vocabulary, const Grid& grid,
                       std::size_t topics)
    : own(grid.slices_of(context.cluster().rank(), context.cluster().size())),
      slices(grid.slices()),
      totals(topics),
      context_(context),
      vocabulary_(vocabulary),
      grid_(grid) {
  for (std::size_t slice = own.begin; slice < own.end; ++slice) slices[slice] = empty_slice(slice);
}

CountLists WordTopics::empty_slice(std::size_t slice) const {
  const Range places = vocabulary_.places_of(slice);
  return {places.size(), totals.size(),
          [&](std::size_t list) { return vocabulary_.tokens_at[places.begin + list]; },
          context_.memory()};
}

Bytes WordTopics::count_own(Tokens& tokens, std::size_t slice) const {
  std::vector<Cell> cells;
  for (std::size_t block = 0; block < tokens.blocks(); ++block)
    cells.push_back(tokens.cell(block, {slice, slice + 1}));
  TopicCounter counter(totals.size());
  ListWriter writer;
  const Range places = vocabulary_.places_of(slice);
  for (std::size_t place = places.begin; place < places.end; ++place) {
    for (Cell& rest : cells) {
      if (rest.runs.empty() || rest.runs.front().place != place) continue;
      for (std::size_t token = 0; token < rest.runs.front().tokens; ++token)
        counter.add(*rest.topics++);
      rest.runs = rest.runs.subspan(1);
    }
    if (counter.size() == 0) continue;
    writer.begin(place, counter.size());
    counter.drain(std::ref(writer));
  }
  return writer.take();
}

void WordTopics::merge(std::size_t slice, const std::vector<Bytes>& parts) {
  std::vector<ListReader> readers(parts.begin(), parts.end());
  TopicCounter counter(totals.size());
  const Range places = vocabulary_.places_of(slice);
  for (std::size_t list = 0; list < places.size(); ++list) {
    for (ListReader& reader : readers) {
      if (reader.place() == places.begin + list)
        reader.take_list([&](Count count) { counter.add(count.of, count.times); });
    }
    counter.sort();
    slices[slice].heads[list].length = 0;
    counter.drain([&](Count count) { slices[slice].append(list, count); });
  }
}

void WordTopics::recount(Tokens& tokens) {
  std::vector<std::vector<Bytes>> counted(grid_.slices());
  context_.threads().for_each(grid_.slices(), [&](std::size_t slice, std::size_t) {
    counted[slice].push_back(count_own(tokens, slice));
  });
  Table<std::vector<Bytes>, Join> parts;
  for (std::size_t slice = 0; slice < grid_.slices(); ++slice) {
    if (!own.contains(slice)) sent_bytes += counted[slice].front().size();
    parts.add(slice, std::move(counted[slice]));
  }
  regroup(context_.cluster(), parts, [&](PartitionId slice) { return owner_of(slice); });
  context_.threads().for_each(own.size(), [&](std::size_t index, std::size_t) {
    merge(own.begin + index, parts.partitions().at(own.begin + index));
  });
  std::ranges::fill(totals, 0);
  for (std::size_t slice = own.begin; slice < own.end; ++slice)
    for_each(slice, [&](std::size_t, Count count) { totals[count.of] += count.times; });
  context_.cluster().allreduce_each(std::span(totals), Sum{});
}

void WordTopics::ask_for_words(Tokens& tokens) {
  std::vector<bool> is_needed(vocabulary_.size());
  for (std::size_t block = 0; block < tokens.blocks(); ++block) {
    for (const Run run : tokens.whole(block).runs) is_needed[run.place] = true;
  }
  pulled_ = {is_needed.size(), totals.size(),
             [&](std::size_t place) { return is_needed[place] ? vocabulary_.tokens_at[place] : 0; },
             context_.memory()};
  std::vector<std::vector<std::uint32_t>> wanted(context_.cluster().size());
  for (std::size_t slice = 0; slice < grid_.slices(); ++slice) {
    for (std::size_t place = vocabulary_.edges[slice]; place < vocabulary_.edges[slice + 1];
         ++place) {
      if (is_needed[place]) wanted[owner_of(slice)].push_back(static_cast<std::uint32_t>(place));
    }
  }
  std::vector<Bytes> parcels;
  for (const auto& places : wanted) parcels.push_back(to_bytes(places));
  for (const Bytes& parcel : context_.cluster().exchange(std::move(parcels)))
    asked_.push_back(from_bytes<std::vector<std::uint32_t>>(parcel));
}

const CountLists& WordTopics::pull(Tokens& tokens) {
  Cluster& cluster = context_.cluster();
  if (asked_.empty()) ask_for_words(tokens);
  std::vector<Bytes> parcels(cluster.size());
  context_.threads().for_each(cluster.size(), [&](std::size_t rank, std::size_t) {
    ListWriter writer;
    std::size_t slice = own.begin;
    for (const std::size_t place : asked_[rank]) {
      while (place >= vocabulary_.edges[slice + 1]) ++slice;
      writer.add(place, slices[slice], place - vocabulary_.edges[slice]);
    }
    parcels[rank] = writer.take();
  });
  for (std::size_t rank = 0; rank < cluster.size(); ++rank)
    sent_bytes += rank == cluster.rank() ? 0 : parcels[rank].size();
  parcels = cluster.exchange(std::move(parcels));
  for (CountLists::Head& head : pulled_.heads) head.length = 0;
  context_.threads().for_each(cluster.size(), [&](std::size_t rank, std::size_t) {
    ListReader(parcels[rank]).append_all(pulled_, 0);
  });
  return pulled_;
}

Bytes WordTopics::give_up(std::size_t slice) {
  const CountLists lists = std::exchange(slices[slice], {});
  ListWriter writer;
  for (std::size_t list = 0; list < lists.heads.size(); ++list) writer.add(list, lists, list);
  return writer.take();
}

void WordTopics::take_over(std::size_t slice, std::span<const std::byte> bytes) {
  slices[slice] = empty_slice(slice);
  ListReader(bytes).append_all(slices[slice], 0);
}

std::size_t WordTopics::bytes() const {
  std::size_t total = pulled_.bytes();
  for (const CountLists& slice : slices) total += slice.bytes();
  return total;
}
}  // namespace whorl::lda
