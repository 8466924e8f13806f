#pragma once
#include "whorl/core/texts.hpp"
#include "whorl/learn/lda/lda.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
/// What people are shown of a topic model.
struct TopicStory {
  struct Word {
    std::string text;
    std::size_t count = 0;
  };
  struct Document {
    double share = 0;
    std::string name;
    std::string opening;
  };
  struct Topic {
    std::size_t number = 0;
    std::vector<Word> words;
    std::vector<Document> typical;
  };

  [[nodiscard]] double mean_coherence() const;

  std::string title;
  std::size_t documents = 0;
  std::size_t tokens = 0;
  std::size_t vocabulary = 0;
  std::size_t iterations = 0;
  double log_likelihood = 0;
  std::optional<double> perplexity;
  std::vector<std::array<double, 2>> trace;
  std::vector<std::int64_t> sizes;
  std::vector<double> coherence;
  std::vector<Topic> largest;  ///< From the largest down.
};

/// Collective. `ids` and `openings` are of this rank's `documents`, or empty.
[[nodiscard]] TopicStory tell_topics(Context& context, const lda::Result& result,
                                     const lda::Counts& documents, const Texts& words,
                                     const Texts& ids, const Texts& openings, bool wants_documents);

[[nodiscard]] Page lda_page(const TopicStory& story);
/// The largest topics, for a terminal.
[[nodiscard]] std::vector<std::string> topic_lines(const TopicStory& story);
}  // namespace whorl::report
