#include "whorl/learn/lda/frozen.hpp"

#include <numeric>

namespace whorl::lda {
FrozenModel::FrozenModel(const Priors& priors, std::span<const std::int64_t> totals,
                         std::size_t vocabulary, const Memory& memory)
    : words(memory),
      alpha(priors.alpha.begin(), priors.alpha.end()),
      alpha_sum(static_cast<float>(std::accumulate(priors.alpha.begin(), priors.alpha.end(), 0.0))),
      beta(static_cast<float>(priors.beta)) {
  for (const std::int64_t total : totals) {
    inverse.push_back(static_cast<float>(
        1 / (static_cast<double>(total) + priors.beta * static_cast<double>(vocabulary))));
  }
}

void FrozenModel::add_word(std::span<const Count> counts) {
  std::size_t length = 0;
  for (const Count count : counts) length += divide_up(count.times, UINT16_MAX);
  Entry* next = words.add_row(length);
  for (const Count count : counts) {
    for (std::uint32_t left = count.times; left > 0; left -= next++->times)
      *next = {static_cast<Topic>(count.of),
               static_cast<std::uint16_t>(std::min<std::uint32_t>(left, UINT16_MAX))};
  }
}

void DocumentSampler::start(std::size_t tokens, std::span<const Topic> topics) {
  std::ranges::fill(counts_, 0);
  for (const Topic topic : topics) ++counts_[topic];
  scale_ = rule_.scale_for(tokens);
  smoothing_ = 0;
  for (std::uint32_t topic = 0; topic < rule_.topics; ++topic) {
    pulls_[topic] = rule_.pull(topic, counts_[topic], scale_);
    smoothing_ += rule_.smoothing(pulls_[topic]);
  }
}

void DocumentSampler::change(Topic topic, std::int32_t by) {
  smoothing_ -= rule_.smoothing(pulls_[topic]);
  counts_[topic] += by;
  pulls_[topic] = rule_.pull(topic, counts_[topic], scale_);
  smoothing_ += rule_.smoothing(pulls_[topic]);
}

Topic DocumentSampler::draw(std::uint32_t word, std::uint32_t counted_as, std::uint64_t key,
                            std::size_t token) {
  const std::span<const Entry> entries = model_.words.row(word);
  if (so_far_.size() < entries.size()) so_far_.resize(entries.size());
  std::int64_t listed = 0;
  for (std::size_t at = 0; at < entries.size(); ++at)
    so_far_[at] = listed += FrozenRule::weight(entries[at], counted_as, pulls_[entries[at].topic]);
  const std::int64_t target = FrozenRule::target(key, token, listed + smoothing_);
  Topic topic = 0;
  if (target < listed) {
    const auto sums = std::span(so_far_).first(entries.size());
    topic = entries[std::ranges::upper_bound(sums, target) - sums.begin()].topic;
  } else {
    while ((listed += rule_.smoothing(pulls_[topic])) <= target) ++topic;
  }
  change(topic, 1);
  return topic;
}

void sample_frozen(const Threads& threads, const FrozenModel& model,
                   const TokensByDocument& tokens) {
  const std::size_t documents = tokens.starts.size() - 1;
  const std::size_t grain = 1 + (std::size_t{1} << 14) * documents / (tokens.words.size() + 1);
  threads.for_ranges(documents, grain, [&](Range range, std::size_t) {
    DocumentSampler sampler(model);
    for (std::size_t document = range.begin; document < range.end; ++document) {
      const std::size_t first = tokens.starts[document];
      const std::span<Topic> topics =
          tokens.topics.subspan(first, tokens.starts[document + 1] - first);
      const std::uint64_t key = TokensByDocument::key_of(tokens.key, document);
      sampler.start(topics.size(), topics);
      for (std::size_t token = 0; token < topics.size(); ++token) {
        sampler.remove(topics[token]);
        topics[token] = sampler.draw(tokens.words[first + token], topics[token], key, token);
      }
    }
  });
}
}  // namespace whorl::lda
