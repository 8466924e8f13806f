#include "whorl/report/lda_page.hpp"

#include <numeric>

#include "whorl/report/charts.hpp"
#include "whorl/report/sheet.hpp"

namespace whorl::report {
namespace {
constexpr std::size_t most_topics = 300;
constexpr std::size_t top_words = 12;
constexpr std::size_t typical_documents = 3;

struct Candidate {
  double merit = 0;
  std::size_t document = 0;
  double share = 0;
  bool operator<(const Candidate& other) const {
    return std::pair(other.merit, document) < std::pair(merit, other.document);
  }
};

/// For each of this rank's documents that is among the most typical of a topic that is shown.
std::vector<std::vector<Candidate>> own_candidates(const lda::Result& result,
                                                   std::span<const std::size_t> places,
                                                   std::size_t shown, std::size_t first) {
  // So that a document of two words doesn't win.
  constexpr double doubt = 20;
  std::vector<std::vector<Candidate>> best(shown);
  const double prior = std::accumulate(result.priors.alpha.begin(), result.priors.alpha.end(), 0.0);
  for (std::size_t row = 0; row < result.documents.rows(); ++row) {
    double tokens = 0;
    for (const lda::Count count : result.documents.row(row)) tokens += count.times;
    for (const lda::Count count : result.documents.row(row)) {
      if (places[count.of] >= shown) continue;
      std::vector<Candidate>& kept = best[places[count.of]];
      const Candidate candidate{count.times / (tokens + doubt), first + row,
                                (count.times + result.priors.alpha[count.of]) / (tokens + prior)};
      kept.insert(std::ranges::upper_bound(kept, candidate, std::less()), candidate);
      kept.resize(std::min(kept.size(), typical_documents));
    }
  }
  return best;
}

void find_typical(Cluster& cluster, const lda::Result& result, std::span<const std::size_t> places,
                  const Texts& ids, const Texts& openings, TopicStory& story) {
  const std::size_t first = cluster.place(result.documents.rows()).first;
  const auto own = own_candidates(result, places, story.largest.size(), first);
  std::map<std::size_t, std::vector<std::string>> texts;
  for (const auto& candidates : own) {
    for (const Candidate& candidate : candidates) {
      const std::size_t row = candidate.document - first;
      texts[candidate.document] = {ids.empty() ? fmt::format("document {}", candidate.document + 1)
                                               : shortened(ids[row], 80),
                                   openings.empty() ? "" : std::string(openings[row])};
    }
  }
  for (auto& others : cluster.allgather(texts)) texts.merge(others);
  const auto all = cluster.allgather(own);
  for (std::size_t place = 0; place < story.largest.size(); ++place) {
    std::vector<Candidate> best;
    for (const auto& of_rank : all)
      best.insert(best.end(), of_rank[place].begin(), of_rank[place].end());
    std::ranges::sort(best, std::less());
    best.resize(std::min(best.size(), typical_documents));
    for (const Candidate& one : best)
      story.largest[place].typical.push_back(
          {one.share, texts[one.document][0], texts[one.document][1]});
  }
}

std::string first_words(const TopicStory::Topic& topic, std::size_t count) {
  std::string words;
  for (const auto& word : std::span(topic.words).first(std::min(count, topic.words.size())))
    words += (words.empty() ? "" : " ") + word.text;
  return words;
}

double percent_of(const TopicStory& story, std::size_t topic) {
  return 100 * static_cast<double>(story.sizes[topic]) / static_cast<double>(story.tokens);
}

Html topic_card(const TopicStory& story, const TopicStory::Topic& topic) {
  Html rows;
  for (const auto& [text, count] : topic.words) {
    rows += html(
        R"(<tr><td>{}</td><td>{}</td><td><svg class="signed" aria-hidden="true"><rect width="{:.0f}%" height="100%" fill="{}"/></svg></td></tr>)",
        text, grouped(count),
        100 * static_cast<double>(count) / static_cast<double>(topic.words.front().count),
        colour(0));
  }
  Html typical;
  for (const auto& [share, name, opening] : topic.typical)
    typical += html("<p><b>{}</b> ({:.0f}%) {}</p>", name, 100 * share, opening);
  return Page::card(
      html(R"(<span id="topic-{0}">Topic {0}</span>: {1})", topic.number, first_words(topic, 3)),
      fmt::format("{:.2g}% of the tokens; coherence {:.2f}", percent_of(story, topic.number),
                  story.coherence[topic.number]),
      html("<table>{}</table><details><summary>Typical documents</summary>{}</details>", rows,
           typical));
}

Html index_card(const TopicStory& story) {
  Html rows;
  for (const TopicStory::Topic& topic : story.largest) {
    rows += html(
        R"(<tr><td><a href="#topic-{0}">{0}</a> {1}</td><td>{2:.2g}%</td><td>{3:.2f}</td></tr>)",
        topic.number, first_words(topic, 8), percent_of(story, topic.number),
        story.coherence[topic.number]);
  }
  return Page::card(
      html("Topics by size"), "Coherence is the NPMI of the ten commonest words, from −1 to 1.",
      html("<table><tr><th>topic</th><th>tokens</th><th>coherence</th></tr>{}</table>", rows),
      true);
}
}  // namespace

double TopicStory::mean_coherence() const {
  return std::accumulate(coherence.begin(), coherence.end(), 0.0) /
         static_cast<double>(coherence.size());
}

TopicStory tell_topics(Context& context, const lda::Result& result, const lda::Counts& documents,
                       const Texts& words, const Texts& ids, const Texts& openings,
                       bool wants_documents) {
  Cluster& cluster = context.cluster();
  TopicStory story{.documents = cluster.place(documents.rows()).total,
                   .tokens = result.tokens,
                   .vocabulary = result.vocabulary,
                   .log_likelihood = result.log_likelihood,
                   .trace = result.trace,
                   .sizes = result.topic_sizes,
                   .coherence = lda::coherence(context, documents, words.size(), result.topics)};
  const auto tops = lda::top_words(cluster, result.topics, top_words);
  std::vector<std::size_t> order(tops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t topic) { return story.sizes[topic]; });
  std::vector<std::size_t> places(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    places[order[place]] = place;
    if (place >= most_topics || tops[order[place]].empty()) continue;
    TopicStory::Topic& topic = story.largest.emplace_back(TopicStory::Topic{order[place]});
    for (const lda::Count count : tops[topic.number])
      topic.words.push_back({shortened(words[count.of], 40), count.times});
  }
  if (wants_documents) find_typical(cluster, result, places, ids, openings, story);
  return story;
}

Page lda_page(const TopicStory& story) {
  Page::Figures figures{{"topics", grouped(story.sizes.size())},
                        {"documents", grouped(story.documents)},
                        {"tokens", grouped(story.tokens)},
                        {"words", grouped(story.vocabulary)},
                        {"log-likelihood a token", rounded(story.log_likelihood)},
                        {"mean coherence", rounded(story.mean_coherence(), 2)}};
  if (story.perplexity) figures.emplace_back("held-out perplexity", rounded(*story.perplexity));
  Page page("Topics of " + story.title, figures);
  std::vector<double> sizes(story.sizes.begin(), story.sizes.end());
  std::ranges::sort(sizes, std::greater());
  Html cards =
      Page::card(html("Sizes"), "",
                 line_chart(sizes, {.title = "topics, from the largest down", .is_count = true},
                            {.title = "tokens", .is_count = true}));
  if (story.trace.size() > 1) {
    cards += Page::card(
        html("Convergence"), "If it still rises at the end, more iterations will help.",
        line_chart(story.trace, {.title = "sweep", .is_count = true}, {"log-likelihood a token"}));
  }
  cards += index_card(story);
  page.add_section("Overview", "", cards);
  cards = {};
  for (const TopicStory::Topic& topic : story.largest) cards += topic_card(story, topic);
  page.add_section("Topics",
                   story.largest.size() < story.sizes.size()
                       ? fmt::format("The {} largest.", story.largest.size())
                       : "",
                   cards);
  return page;
}

std::vector<std::string> topic_lines(const TopicStory& story) {
  constexpr std::size_t most_lines = 20;
  std::vector<std::string> lines;
  for (const auto& topic :
       std::span(story.largest).first(std::min(most_lines, story.largest.size())))
    lines.push_back(fmt::format("topic {:<4} {:4.1f}%  {}", topic.number,
                                percent_of(story, topic.number), first_words(topic, 8)));
  if (story.sizes.size() > most_lines)
    lines.emplace_back("those are the largest topics; --topics and --report show more");
  return lines;
}
}  // namespace whorl::report
