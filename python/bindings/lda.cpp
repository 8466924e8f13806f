#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/io/corpus_files.hpp"
#include "whorl/io/lda_model.hpp"

namespace whorl::python {
namespace {
using Starts = Input<std::int64_t, 1>;
using Pairs = Input<std::uint32_t, 2>;

nb::dict fit(Session& session, const io::Corpus& corpus, std::size_t words, lda::Options options,
             const std::string& sync) {
  if (!sync.empty()) options.sync = lda::sync_named(sync);
  lda::Result result;
  std::vector<double> coherence;
  std::size_t resumed_from = 0;
  session.run([&](Context& context) {
    context.cluster().broadcast(options.seed);
    result = lda::fit(context, corpus.documents, words, options);
    coherence = lda::coherence(context, corpus.documents, words, result.topics);
    const auto all = lda::top_words(context.cluster(), result.topics, SIZE_MAX);
    result.topics = lda::Counts();
    for (const auto& topic : all) result.topics.add_row(topic);
    resumed_from = context.checkpoint().resumed_steps();
  });
  nb::dict found;
  found["alpha"] = result.priors.alpha;
  found["beta"] = result.priors.beta;
  found["topics"] = to_arrays(result.topics);
  found["documents"] = to_arrays(result.documents);
  found["log_likelihood"] = result.log_likelihood;
  found["coherence"] = coherence;
  found["resumed_from"] = resumed_from;
  return found;
}

void bind_corpus(nb::module_& module) {
  nb::class_<io::CorpusOptions>(module, "CorpusOptions")
      .def(nb::init<bool, std::string, std::string, std::size_t, std::size_t, double,
                    std::size_t>());
  nb::class_<io::Corpus>(module, "Corpus")
      .def("words", [](const io::Corpus& corpus) { return to_list(corpus.words); })
      .def("match",
           [](io::Corpus& corpus, Session& session, const std::vector<std::string_view>& words) {
             std::size_t left = 0;
             session.run([&](Context& context) {
               left = io::match_words(context, corpus, to_texts(words));
             });
             return left;
           });
  module.def("corpus_of_counts", [](const Starts& starts, const Pairs& counts) {
    return io::Corpus{to_rows<lda::Count>(starts, counts)};
  });
  module.def("corpus_of_texts", [](Session& session, const std::vector<std::string_view>& texts,
                                   const io::CorpusOptions& options,
                                   const std::vector<std::string>& stop_words) {
    io::Corpus corpus;
    io::CorpusOptions all = options;
    all.more_stop_words = stop_words;
    session.run([&](Context& context) { corpus = io::make_corpus(context, texts, all); });
    return corpus;
  });
  module.def("read_corpus", [](Session& session, const nb::bytes& path, io::CorpusOptions options,
                               const std::vector<std::string>& stop_words) {
    io::Corpus corpus;
    options.more_stop_words = stop_words;
    session.run([&, name = std::string(path.c_str())](Context& context) {
      corpus = io::read_corpus(context, name, options);
    });
    return corpus;
  });
}
}  // namespace

void bind_lda(nb::module_& module) {
  bind_corpus(module);
  module.def("lda_fit", [](Session& session, const io::Corpus& corpus, std::size_t words,
                           std::size_t topics, std::size_t iterations, double alpha, double beta,
                           const std::string& sync, std::size_t optimize_every, std::size_t burn_in,
                           std::uint64_t seed) {
    return fit(session, corpus, words,
               {topics, iterations, alpha, beta, std::nullopt, optimize_every, burn_in, seed},
               sync);
  });
  nb::class_<lda::Predictor>(module, "TopicPredictor")
      .def("__init__",
           [](lda::Predictor* self, Session& session, const std::vector<double>& alpha, double beta,
              const Starts& starts, const Pairs& counts, std::size_t words) {
             const auto topics = to_rows<lda::Count>(starts, counts);
             session.run([&](Context& context) {
               new (self) lda::Predictor(context, {alpha, beta}, topics, words);
             });
           })
      .def("shares",
           [](const lda::Predictor& self, Session& session, const io::Corpus& corpus,
              std::uint64_t seed) {
             Matrix<double> shares;
             session.run([&](Context& context) {
               shares = self.shares(context, corpus.documents, {0, corpus.documents.rows()}, seed);
             });
             return to_array(std::move(shares));
           })
      .def("perplexity", [](const lda::Predictor& self, Session& session, const io::Corpus& corpus,
                            std::uint64_t seed) {
        double perplexity = 0;
        session.run([&](Context& context) {
          perplexity = self.perplexity(context, corpus.documents, seed);
        });
        return perplexity;
      });
  module.def("lda_save", [](const nb::bytes& path, const std::vector<double>& alpha, double beta,
                            const Starts& starts, const Pairs& counts,
                            const std::vector<std::string_view>& words, bool is_pretokenized,
                            double log_likelihood, double iterations) {
    save_alone(path, io::LdaModel{{alpha, beta},
                                  to_rows<lda::Count>(starts, counts),
                                  to_texts(words),
                                  is_pretokenized,
                                  log_likelihood,
                                  iterations});
  });
  module.def("lda_load", [](io::SavedModel& saved) {
    const auto model = io::LdaModel::from(std::move(saved));
    return nb::make_tuple(model.priors.alpha, model.priors.beta, to_arrays(model.topics),
                          to_list(model.words), model.is_pretokenized, model.log_likelihood,
                          model.iterations);
  });
}
}  // namespace whorl::python
