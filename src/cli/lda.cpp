#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/lda_model.hpp"
#include "whorl/report/lda_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string corpus;
  std::string topics;
  std::string held_out;
  std::string sync;
  lda::Options lda;
  io::CorpusOptions reading;
  CommonOptions common;
};

/// `shares_of` gives the rows of some of this rank's documents.
void write_shares(Context& context, OutputFile& file, const io::Corpus& corpus, std::size_t topics,
                  const std::function<Matrix<double>(Range)>& shares_of) {
  std::vector<std::string> names;
  for (std::size_t topic = 0; topic < topics; ++topic)
    names.push_back(fmt::format("topic_{}", topic));
  // A folder's file names were not asked for, so they can't bar a format that holds no text.
  const bool has_ids = !corpus.id_name.empty() && !ascii_lower(file.path()).ends_with(".npy");
  Texts ids;
  const auto columns = [&](const Matrix<double>& shares) {
    std::vector<io::Column> all{{names, shares.view()}};
    if (has_ids) io::prepend_ids(all, corpus.id_name, ids);
    return all;
  };
  io::TableWriter writer(context, file, columns({0, topics}), corpus.total_documents);
  const std::size_t rows = corpus.documents.rows();
  const std::size_t step =
      std::max(16 * context.threads().count(), (std::size_t{1} << 19) / topics);
  context.cluster().together([&] {
    for (std::size_t first = 0; first < rows && !file.reader_left(); first += step) {
      const Range part{first, std::min(rows, first + step)};
      ids = {};
      for (std::size_t row = part.begin; has_ids && row < part.end; ++row)
        ids.push_back(corpus.ids[row], {});
      writer.append(columns(shares_of(part)));
    }
  });
  writer.finish();
}

void write_topics(Context& context, OutputFile& file, const lda::Counts& topics,
                  const Texts& vocabulary) {
  const std::size_t first = context.cluster().place(topics.rows()).first;
  io::TableWriter writer(context, file,
                         {{{"topic"}, std::span<const std::int64_t>()},
                          {{"word"}, std::span<const std::string>()},
                          {{"count"}, std::span<const std::int64_t>()}});
  context.cluster().together([&] {
    for (std::size_t row = 0; row < topics.rows(); ++row) {
      const std::vector numbers(topics.row(row).size(), static_cast<std::int64_t>(first + row));
      std::vector<std::string> words;
      std::vector<std::int64_t> counts;
      for (const lda::Count count : topics.row(row)) {
        words.emplace_back(vocabulary[count.of]);
        counts.push_back(count.times);
      }
      writer.append({{{"topic"}, numbers}, {{"word"}, words}, {{"count"}, counts}});
    }
  });
  writer.finish();
}

/// Its counts are of the model's `words`.
io::Corpus read_new_corpus(Context& context, const std::string& path,
                           const io::CorpusOptions& options, const Texts& words) {
  io::Corpus corpus = io::read_corpus(context, path,
                                      {.is_pretokenized = options.is_pretokenized,
                                       .text_column = options.text_column,
                                       .stop_words = "none",
                                       .vocabulary = options.vocabulary,
                                       .table = options.table});
  if (io::match_words(context, corpus, words) == 0)
    context.observer().warning(fmt::format("{} has no word that the model knows", path));
  return corpus;
}

Figures figures_of(const lda::Result& result, const report::TopicStory& story) {
  Figures figures{
      {"log_likelihood", result.log_likelihood}, {"tokens", whole(result.tokens)},
      {"vocabulary", whole(result.vocabulary)},  {"documents", whole(story.documents)},
      {"topics", whole(story.sizes.size())},     {"iterations", whole(story.iterations)},
      {"coherence", story.mean_coherence()},     {"beta", result.priors.beta},
      {"sync", std::string(name(result.sync))},  {"model_bytes", whole(result.model_bytes)}};
  if (story.perplexity) figures.emplace_back("perplexity", *story.perplexity);
  if (!result.sent_bytes.empty()) {
    figures.emplace_back("sent_bytes/first_sweep", whole(result.sent_bytes.front()));
    figures.emplace_back("sent_bytes/last_sweep", whole(result.sent_bytes.back()));
  }
  for (std::size_t topic = 0; topic < story.sizes.size(); ++topic)
    figures.emplace_back(fmt::format("alpha/{}", topic), result.priors.alpha[topic]);
  return figures;
}

void run_lda(Cluster& cluster, Arguments arguments) {
  arguments.lda.seed = arguments.common.seed;
  if (!arguments.sync.empty()) arguments.lda.sync = lda::sync_named(arguments.sync);
  lda::check(arguments.lda);
  Run run(cluster, arguments.common);
  Context& context = run.context();
  OutputFile* topics =
      arguments.topics.empty() ? nullptr : &run.open_table("topics", arguments.topics, true);
  OutputFile& output =
      run.open_table("result", arguments.common.output, !arguments.reading.table.id.empty());
  for (const std::string& input : {arguments.corpus, arguments.held_out,
                                   arguments.reading.stop_words, arguments.reading.vocabulary})
    run.protect(input);

  io::Corpus corpus = io::read_corpus(context, arguments.corpus, arguments.reading);
  std::optional<io::Corpus> held_out;
  if (!arguments.held_out.empty())
    held_out = read_new_corpus(context, arguments.held_out, arguments.reading, corpus.words);

  run.start_computing();
  const std::size_t words = corpus.words.size();
  lda::Result result = naming(
      arguments.corpus, [&] { return lda::fit(context, corpus.documents, words, arguments.lda); });

  run.start_writing();
  report::TopicStory story = report::tell_topics(context, result, corpus.documents, corpus.words,
                                                 corpus.ids, corpus.openings, run.wants_report());
  story.title = Run::title_of(arguments.corpus);
  story.iterations = arguments.lda.iterations;
  if (held_out && cluster.allreduce(held_out->documents.entries().size(), Sum{}) > 0) {
    story.perplexity = lda::Predictor(context, result.priors, result.topics, words)
                           .perplexity(context, held_out->documents, arguments.lda.seed);
  }
  if (topics != nullptr) write_topics(context, *topics, result.topics, corpus.words);
  if (run.wants_report()) run.write_report([&] { return report::lda_page(story); });
  write_shares(context, output, corpus, arguments.lda.topics, [&](Range rows) {
    Matrix<double> shares(rows.size(), arguments.lda.topics);
    for (std::size_t row = 0; row < rows.size(); ++row)
      result.priors.shares(result.documents.row(rows.begin + row), shares.row(row));
    return shares;
  });
  if (run.model() != nullptr) {
    io::LdaModel{result.priors,           std::move(result.topics),
                 std::move(corpus.words), arguments.reading.is_pretokenized,
                 result.log_likelihood,   static_cast<double>(story.iterations)}
        .write(cluster, *run.model());
  }
  for (const std::string& line : report::topic_lines(story)) run.say(line);
  run.finish(
      figures_of(result, story),
      fmt::format(
          "{} of {} in {}; log-likelihood {:.4f} a token{}", counted(result.tokens, "token"),
          counted(result.vocabulary, "word"), counted(story.documents, "document"),
          result.log_likelihood,
          story.perplexity ? fmt::format(", held-out perplexity {:.1f}", *story.perplexity) : ""));
}
}  // namespace

std::size_t predict_topics(Run& run, io::SavedModel saved, const PredictArguments& arguments,
                           OutputFile& output) {
  const io::ReadOptions& table = arguments.reading.table;
  if (!table.columns.empty() || table.drop_missing)
    throw UsageError("a topic model takes --text, not --columns or --drop-missing");
  if (run.context().gpu() != nullptr)
    throw UsageError("a topic model is applied on the CPU; leave out --device cuda");
  Context alone = run.context().alone();
  const io::LdaModel model =
      naming(arguments.model, [&] { return io::LdaModel::from(std::move(saved)); });
  const auto predictor = naming(arguments.model, [&] {
    return lda::Predictor(alone, model.priors, model.topics, model.words.size());
  });
  io::CorpusOptions options = arguments.reading;
  options.is_pretokenized |= model.is_pretokenized;
  io::Corpus corpus = read_new_corpus(run.context(), arguments.data, options, model.words);
  write_shares(run.context(), output, corpus, model.priors.alpha.size(), [&](Range rows) {
    Matrix<double> shares;
    run.context().report({"predicting", "documents", static_cast<double>(rows.begin),
                          static_cast<double>(corpus.documents.rows())});
    run.compute(
        [&] { shares = predictor.shares(alone, corpus.documents, rows, arguments.common.seed); });
    if (output.is_terminal()) run.clear_bar();
    return shares;
  });
  return corpus.total_documents;
}

Command::Action declare_lda(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  lda::Options& lda = arguments->lda;
  io::CorpusOptions& reading = arguments->reading;
  options.data(
      arguments->corpus, "CORPUS",
      "Text with a document on each line, a folder of texts, a table, docword or Matrix Market");
  options.count("-k", lda.topics, 1, "The number of topics").required();
  options.count("--iterations", lda.iterations, 0, "Sweeps over all tokens (default 500)");
  options.real("--alpha", lda.alpha, 0, "The prior of each topic in a document (default 0.1)");
  options.real("--beta", lda.beta, 0, "The prior of each word in a topic (default 0.01)");
  options.count("--optimize-every", lda.optimize_every, 0,
                "Fit the priors every N sweeps (default never)");
  options.count("--burn-in", lda.burn_in, 0, "But not before this sweep (default 50)")
      .needs("--optimize-every");
  options.choice("--sync", arguments->sync, {"rotate", "local-global", "frozen"},
                 "How the counts of words are shared (default rotate; on a GPU frozen)");
  options.text("--topics", "FILE", arguments->topics,
               "Write each topic's words and their counts there");
  options.text("--held-out", "CORPUS", arguments->held_out,
               "Give the perplexity of these documents");
  options.corpus(reading);
  options.text("--stop-words", "FILE", reading.stop_words,
               "Or english (the default for raw text), or none");
  options.count("--min-count", reading.min_count, 1, "Drop words that occur less often");
  options.count("--min-documents", reading.min_documents, 1,
                "Drop words that fewer documents have");
  options.real("--max-share", reading.max_share, 0,
               "Drop words that a greater share of the documents has");
  options.count("--max-words", reading.max_words, 1, "Keep only so many of the commonest words");
  options.text("--id", "COLUMN", reading.table.id, "Carry this column into the result, as text");
  options.layout(reading.table);
  options.common(arguments->common);
  options.model(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl lda abstracts.txt -k 50 -o shares.csv --report topics.html\n"
      "  mpirun -n 8 whorl lda posts.parquet --text body --id post -k 1000 --min-count 5 -o "
      "shares.parquet");
  return [arguments](Cluster& cluster) { run_lda(cluster, *arguments); };
}
}  // namespace whorl::cli
