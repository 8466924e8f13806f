#include "whorl/learn/lda/chain.hpp"

#include "whorl/learn/lda/frozen.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::lda {
namespace {
/// A cell costs some work for each topic, so it should have more tokens than there are topics.
Grid grid_for(Cluster& cluster, const Counts& documents, std::size_t topics) {
  return Grid::for_work(cluster.allreduce(tokens_in(documents.entries()), Sum{}),
                        std::max<std::size_t>(2048, topics));
}

template <class Number>
Matrix<Number> spread_out(const CountLists& lists, std::size_t topics, const Memory& memory) {
  Matrix<Number> counts(lists.heads.size(), round_up(topics, logical_lanes), memory);
  for (std::size_t row = 0; row < counts.rows(); ++row)
    lists.for_each(
        row, [&](Count count) { counts.row(row)[count.of] = static_cast<Number>(count.times); });
  return counts;
}
}  // namespace

Chain::Chain(Context& context, const Counts& documents, std::size_t words, const Options& options,
             Sync sync)
    : priors{std::vector(options.topics, options.alpha), options.beta},
      context_(context),
      topics_(options.topics),
      sync_(sync),
      random_(options.seed),
      grid_(grid_for(context.cluster(), documents, topics_)),
      vocabulary_(context.cluster(), documents, words, grid_),
      tokens_(context, documents, vocabulary_, grid_),
      words_(context, vocabulary_, grid_, topics_) {
  for (std::size_t thread = 0; thread < context.threads().count(); ++thread)
    workspaces_.emplace_back(topics_);
  context.threads().for_each(tokens_.blocks(), [&](std::size_t block, std::size_t) {
    RandomStream random(key_for(block, 0));
    const Cell cell = tokens_.whole(block);
    std::generate_n(cell.topics, cell.tokens,
                    [&] { return static_cast<Topic>(random.below(topics_)); });
  });
  recount();
}

std::uint64_t Chain::key_for(std::size_t block, std::size_t slice) const {
  return random_.bits(sweeps, (tokens_.own_blocks.begin + block) * grid_.slices() + slice);
}

CountLists Chain::empty_lists() const {
  return {tokens_.documents(), topics_, [&](std::size_t row) { return tokens_.length_of(row); },
          context_.memory()};
}

CountLists Chain::count_documents() {
  CountLists lists = empty_lists();
  tokens_.count_documents(context_.threads(), topics_, lists);
  return lists;
}

void Chain::recount() {
  words_.recount(tokens_);
  if (sync_ == Sync::frozen) return;
  std::size_t longest = 0;
  for (std::size_t row = 0; row < tokens_.documents(); ++row)
    longest = std::max(longest, tokens_.length_of(row));
  context_.cluster().together([&] {
    documents_ = {};
    if (topics_ > most_dense_topics) {
      documents_ = empty_lists();
    } else if (longest <= UINT16_MAX) {
      documents_ = spread_out<std::uint16_t>(count_documents(), topics_, context_.memory());
    } else {
      documents_ = spread_out<std::int32_t>(count_documents(), topics_, context_.memory());
    }
  });
}

std::size_t Chain::sweep(const Progress& progress) {
  ++sweeps;
  // The order of a list sways the draws, and so must be one that a resumed run has too.
  if (auto* lists = std::get_if<CountLists>(&documents_))
    tokens_.count_documents(context_.threads(), topics_, *lists);
  for (Workspace& workspace : workspaces_) workspace.adopt(priors, vocabulary_.size());
  if (sync_ == Sync::rotate) return rotate(progress);
  words_.sent_bytes = 0;
  if (sync_ == Sync::frozen) {
    sample_with_frozen_words();
  } else {
    sample_local_copies();
  }
  words_.recount(tokens_);
  return words_.sent_bytes;
}

std::size_t Chain::rotate(const Progress& progress) {
  std::vector<std::int64_t>& totals = words_.totals;
  Matrix<std::int64_t> changes(workspaces_.size(), round_up(topics_, logical_lanes));
  const auto cell = [&](std::size_t block, std::size_t slice) {
    return tokens_.cell(block - tokens_.own_blocks.begin, {slice, slice + 1});
  };
  const auto visit = [&](std::size_t block, std::size_t slice, std::size_t thread) {
    Workspace& workspace = workspaces_[thread];
    std::ranges::copy(totals, workspace.totals.begin());
    CountLists* const lists = &words_.slices[slice];
    sample_cell({cell(block, slice), lists, lists, vocabulary_.edges[slice],
                 key_for(block - tokens_.own_blocks.begin, slice), grid_.blocks() == 1},
                documents_, workspace);
    const std::span<std::int64_t> own = changes.row(thread);
    for (std::size_t topic = 0; topic < totals.size(); ++topic)
      own[topic] += workspace.totals[topic] - totals[topic];
  };
  const auto merge = [&] {
    const std::span<std::int64_t> sums = changes.row(0);
    for (std::size_t thread = 1; thread < changes.rows(); ++thread)
      std::ranges::transform(sums, changes.row(thread), sums.begin(), std::plus());
    context_.cluster().allreduce_each(sums, Sum{});
    std::ranges::transform(totals, sums, totals.begin(), std::plus());
    std::ranges::fill(changes.values(), 0);
  };
  return rotate_model(
      context_, grid_,
      {visit, std::bind_front(&WordTopics::give_up, &words_),
       std::bind_front(&WordTopics::take_over, &words_),
       [&](std::size_t block, std::size_t slice) { return cell(block, slice).tokens; }, merge},
      progress);
}

void Chain::sample_local_copies() {
  const CountLists& pulled = words_.pull(tokens_);
  context_.threads().for_each(tokens_.blocks(), [&](std::size_t block, std::size_t thread) {
    std::ranges::copy(words_.totals, workspaces_[thread].totals.begin());
    sample_cell({tokens_.whole(block), &pulled, nullptr, 0, key_for(block, 0), grid_.blocks() == 1},
                documents_, workspaces_[thread]);
  });
}

void Chain::sample_with_frozen_words() {
  const CountLists& pulled = words_.pull(tokens_);
  context_.cluster().together([&] {
    FrozenModel model(priors, words_.totals, vocabulary_.size(), context_.memory());
    std::vector<Count> counts;
    for (std::size_t place = 0; place < vocabulary_.size(); ++place, counts.clear()) {
      pulled.for_each(place, [&](Count count) { counts.push_back(count); });
      model.add_word(counts);
    }
    Buffer<std::uint32_t> places(tokens_.topics.size(), context_.memory());
    Buffer<Topic> topics(places.size(), context_.memory());
    const auto for_tokens = [&](const auto& visit) {
      context_.threads().for_each(tokens_.blocks(), [&](std::size_t block, std::size_t) {
        tokens_.by_document(block, visit);
      });
    };
    for_tokens([&](Topic topic, std::uint32_t place, std::size_t at) {
      places[at] = place;
      topics[at] = topic;
    });
    const TokensByDocument sorted{tokens_.starts(), places, topics,
                                  random_.bits(sweeps, 0) + tokens_.own_documents.begin};
    if (Gpu* gpu = context_.gpu()) {
      sample_frozen(*gpu, model, sorted);
    } else {
      sample_frozen(context_.threads(), model, sorted);
    }
    for_tokens([&](Topic& topic, std::uint32_t, std::size_t at) { topic = topics[at]; });
  });
}

Evidence Chain::evidence() {
  Evidence evidence(topics_);
  const CountLists lists = count_documents();
  for (std::size_t row = 0; row < tokens_.documents(); ++row) {
    evidence.lengths.add(0, tokens_.length_of(row));
    lists.for_each(row, [&](Count count) { evidence.in_documents.add(count.of, count.times); });
  }
  for (std::size_t slice = words_.own.begin; slice < words_.own.end; ++slice)
    words_.for_each(slice,
                    [&](std::size_t, Count count) { evidence.of_words.add(0, count.times); });
  for (Histograms* part : {&evidence.in_documents, &evidence.lengths, &evidence.of_words})
    part->allreduce(context_.cluster());
  for (const std::int64_t size : words_.totals)
    evidence.sizes.add(0, static_cast<std::size_t>(size));
  evidence.vocabulary = static_cast<double>(vocabulary_.size());
  return evidence;
}

void Chain::hand_over(Range documents, Result& result) {
  Cluster& cluster = context_.cluster();
  documents_ = {};
  const CountLists lists = count_documents();
  result.documents = group_rows<Count>(
      context_, documents, tokens_.documents(), [&](std::size_t row, const auto& emit) {
        lists.for_each(row, [&](Count count) { emit(tokens_.own_documents.begin + row, count); });
      });
  result.topics = group_rows<Count>(
      context_, even_share(topics_, cluster.rank(), cluster.size()), words_.own.size(),
      [&](std::size_t index, const auto& emit) {
        words_.for_each(words_.own.begin + index, [&](std::size_t place, Count count) {
          emit(count.of, Count{vocabulary_.word_at[place], count.times});
        });
      },
      [](Count one, Count other) {
        return std::pair(other.times, one.of) < std::pair(one.times, other.of);
      });
  result.topic_sizes = words_.totals;
  result.vocabulary = vocabulary_.size();
  result.model_bytes = cluster.allreduce(words_.bytes(), Max{});
}

void Chain::save(StateWriter& writer) const {
  writer.write(sweeps);
  writer.write(priors.alpha);
  writer.write(priors.beta);
  writer.write(trace);
  writer.rows = std::as_bytes(std::span(tokens_.topics));
}

void Chain::restore(StateReader& reader) {
  sweeps = reader.read<std::size_t>();
  priors = {reader.read<std::vector<double>>(), reader.read<double>()};
  trace = reader.read<decltype(trace)>();
  const std::span bytes = std::as_writable_bytes(std::span(tokens_.topics));
  reader.fetch_rows(context_.cluster().place(bytes.size()).first, bytes);
  context_.cluster().together([&] {
    if (priors.alpha.size() != topics_ ||
        std::ranges::any_of(tokens_.topics, [&](Topic topic) { return topic >= topics_; }))
      throw InputError("the checkpoint has topics that this run lacks");
  });
  recount();
}
}  // namespace whorl::lda
