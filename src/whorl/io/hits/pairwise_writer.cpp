// Format 0, laid out as BLAST+ has it, since programs parse it too.
#include <cmath>

#include "whorl/io/hits/text_writer.hpp"
#include "whorl/sequence/search/dust.hpp"
#include "whorl/sequence/search/protein/rules.hpp"
#include "whorl/sequence/search/protein/seg.hpp"
#include "whorl/sequence/search/rules.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t line_letters = 60;
constexpr std::size_t title_letters = 68;

std::string short_evalue(double evalue) {
  return evalue >= 1e-180 && evalue < 0.0009 ? fmt::format("{:.0e}", evalue)
                                             : search::evalue_text(evalue);
}

/// 100 is kept for all.
std::uint64_t percent(std::uint64_t part, std::uint64_t all) {
  return part == all ? 100 : std::min<std::uint64_t>(99, (200 * part + all) / (2 * all));
}

/// Lines end at the last space that fits.
std::string wrapped_before(std::string_view text, std::size_t width) {
  std::string lines;
  while (text.size() > width) {
    const std::size_t space = std::min(text.rfind(' ', width), text.find(' ', width));
    if (space == std::string_view::npos) break;
    lines.append(text.substr(0, space)).append("\n");
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

/// Lines end after the first space that is past their width.
std::string wrapped_after(std::string_view title, std::size_t width) {
  std::string lines;
  bool is_due = false;
  for (std::size_t at = 0; at < title.size(); ++at) {
    lines += title[at];
    is_due = is_due || (at > 0 && at % width == 0);
    if (title[at] == ' ' && std::exchange(is_due, false)) lines += '\n';
  }
  return lines;
}

std::string statistics_text(std::string_view heading, const search::ScoreStatistics& of,
                            std::vector<double> more = {}) {
  std::string text = fmt::format("\n{}Lambda      K        H{}{}\n", heading,
                                 more.empty() ? "" : "        a         alpha",
                                 more.size() > 2 ? "    sigma" : "");
  more.insert(more.begin(), {of.lambda, of.k, of.entropy});
  for (const double value : more) text += fmt::format("{:#8.3g} ", value);
  return text + "\n";
}

/// What differs between DNA and proteins.
struct Dialect {
  /// The query's letters that are shown in lower case.
  std::function<std::vector<Range>(std::size_t query)> masks;
  std::function<char(char, char)> between;
  std::function<std::string(std::size_t query)> statistics;
  std::string scores;
};

Dialect dialect_for(const sequence::Nucleotides& queries, const search::Rules& rules) {
  const search::Costs& costs = rules.costs;
  return {
      [=](std::size_t query) {
        std::vector<std::uint8_t> letters(rules.dust ? queries.range_of(query).size() : 0);
        queries.unpack(queries.range_of(query).begin, letters);
        return search::find_dust(letters);
      },
      [](char one, char other) { return one == other ? '|' : ' '; },
      [text = statistics_text("", search::ungapped_statistics(costs)) +
              statistics_text("Gapped\n", rules.statistics)](std::size_t) { return text; },
      fmt::format("Matrix: blastn matrix {} -{}\nGap Penalties: Existence: {}, Extension: {:g}\n",
                  costs.match, costs.mismatch, costs.gap_open,
                  costs.has_linear_gaps() ? costs.mismatch + costs.match / 2.0 : costs.gap_extend)};
}

Dialect dialect_for(const sequence::Residues& queries, const search::protein::Rules& rules) {
  using sequence::residue;
  const search::Options& options = rules.options;
  const auto& scores = rules.matrix.scores;
  const search::protein::Simulated& ungapped = rules.significance.ungapped;
  const search::protein::Simulated& gapped = rules.significance.gapped;
  return {
      [=](std::size_t query) {
        return options.seg
                   ? search::protein::find_seg(queries.of(query), search::protein::query_seg)
                   : std::vector<Range>();
      },
      [=](char one, char other) {
        if (one == other) return one;
        return one != '-' && other != '-' && scores[residue(one)][residue(other)] > 0 ? '+' : ' ';
      },
      [=](std::size_t query) {
        return statistics_text("", search::protein::ungapped_statistics(scores, queries.of(query)),
                               {ungapped.statistics.alpha, ungapped.variance}) +
               statistics_text("Gapped\n", gapped.statistics,
                               {gapped.statistics.alpha, gapped.variance, gapped.covariance});
      },
      fmt::format("Matrix: {}\nGap Penalties: Existence: {}, Extension: {}\nNeighboring words "
                  "threshold: {}\nWindow for multiple hits: {}\n",
                  gapped.matrix, gapped.gap_open, gapped.gap_extend,
                  options.word_threshold.value_or(0), options.hit_window.value_or(0))};
}

Dialect dialect_for(const SearchJob& job) {
  if (const auto* dna = job.searched.queries.dna())
    return dialect_for(*dna, search::Rules(job.options));
  return dialect_for(*job.searched.queries.proteins(), search::protein::Rules(job.options));
}

class PairwiseWriter final : public HitTextWriter {
 public:
  PairwiseWriter(Context& context, OutputFile& file, const SearchJob& job)
      : HitTextWriter(context, file), job_(job), dialect_(dialect_for(job)) {
    add("{}\n\n\nDatabase: {}\n           {} sequences; {} total letters\n\n\n\n", program(job),
        job.database_name, grouped(database().records()), grouped(database().letters()));
  }

  void write(const search::QueryHits& found) override {
    const Range record = job_.searched.queries.range_of(found.query);
    add("Query= {}\n\nLength={}\n",
        wrapped_before(job_.searched.queries.title(found.query), title_letters), record.size());
    if (found.hits.empty()) {
      add("\n\n***** No hits found *****\n\n\n");
    } else {
      add_list(found.hits);
      masks_ = dialect_.masks(found.query);
    }
    for (std::size_t last = SIZE_MAX; const search::Hit& hit : found.hits) {
      if (std::exchange(last, hit.subject) != hit.subject)
        add(">{}\nLength={}\n\n", wrapped_after(database().title(last), line_letters),
            database().range_of(last).size());
      add_hit({job_.searched, found.query, hit, 0});
    }
    add("{}\nEffective search space used: {:.0f}\n\n\n", dialect_.statistics(found.query),
        found.search_space);
    flush_if_full();
  }

 private:
  [[nodiscard]] const Sequences& database() const { return job_.searched.database; }

  void add_list(std::span<const search::Hit> hits) {
    const std::size_t width = std::max<std::size_t>(6, search::bits_text(hits.front().bits).size());
    const auto is_listed = [&](const search::Hit& hit) {
      return &hit == hits.data() || (&hit - 1)->subject != hit.subject;
    };
    std::size_t evalue_width = 5;
    for (const search::Hit& hit : hits)
      if (is_listed(hit)) evalue_width = std::max(evalue_width, short_evalue(hit.evalue).size());
    add("{:70}{:{}}    E\n{:69}{:{}}  Value\n\n", "", "Score", width,
        "Sequences producing significant alignments:", "(Bits)", width);
    for (const search::Hit& hit : hits) {
      if (!is_listed(hit)) continue;
      const std::string_view title = database().title(hit.subject);
      add("{:{}}  {:{}}  {:{}}\n",
          characters_in(title) > title_letters ? fmt::format("{:.{}}...", title, title_letters - 3)
                                               : title,
          title_letters, search::bits_text(hit.bits), width, short_evalue(hit.evalue),
          evalue_width);
    }
    add("\n\n");
  }

  void add_hit(const HitRow& row) {
    const search::Hit& hit = row.hit;
    const bool is_dna = database().dna() != nullptr;
    add(" Score = {} bits ({}),  Expect = {}{}\n", search::bits_text(hit.bits), hit.score,
        short_evalue(hit.evalue),
        hit.adjustment == search::Adjustment::none    ? ""
        : hit.adjustment == search::Adjustment::scale ? ", Method: Composition-based stats."
                                                      : ", Method: Compositional matrix adjust.");
    const auto share = [&](std::uint32_t count) {
      return fmt::format("{}/{} ({}%)", count, hit.columns, percent(count, hit.columns));
    };
    add(" Identities = {}{}, Gaps = {}\n", share(hit.identities),
        is_dna ? "" : ", Positives = " + share(hit.positives), share(hit.gap_letters));
    if (is_dna) add(" Strand=Plus/{}\n", hit.is_minus ? "Minus" : "Plus");
    add("\n");
    const auto [query, subject] = row.aligned();
    const std::size_t digits =
        fmt::formatted_size("{}", std::max(hit.in_query.end, hit.in_subject.end) - 1);
    // Both are the position before the line.
    auto across = static_cast<std::int64_t>(hit.in_query.begin);
    auto down =
        static_cast<std::int64_t>(hit.is_minus ? hit.in_subject.end + 1 : hit.in_subject.begin);
    const auto add_line = [&](std::string_view name, const std::string& letters,
                              std::int64_t& position, std::int64_t step) {
      const std::int64_t count = std::ssize(letters) - std::ranges::count(letters, '-');
      if (count == 0) return add("{}  {:{}}  {}  \n", name, "", digits, letters);
      add("{}  {:<{}}  {}  {}\n", name, position + step, digits, letters, position + step * count);
      position += step * count;
    };
    for (std::size_t first = 0; first < query.size(); first += line_letters) {
      const std::string upper = query.substr(first, line_letters);
      const std::string lower = subject.substr(first, line_letters);
      std::string bars(upper.size(), ' ');
      for (std::size_t at = 0; at < bars.size(); ++at)
        bars[at] = dialect_.between(upper[at], lower[at]);
      add_line("Query", with_masks(upper, static_cast<std::size_t>(across)), across, 1);
      add("{:{}}{}\n", "", digits + 9, bars);
      add_line("Sbjct", lower, down, hit.is_minus ? -1 : 1);
      add("\n");
      flush_if_full();
    }
    add("\n");
  }

  [[nodiscard]] std::string with_masks(std::string letters, std::size_t position) const {
    auto mask = std::ranges::upper_bound(masks_, position, {}, &Range::end);
    for (char& letter : letters) {
      if (letter == '-' || mask == masks_.end()) continue;
      if (mask->contains(position)) letter = static_cast<char>(letter | 0x20);
      if (++position == mask->end) ++mask;
    }
    return letters;
  }

  void add_ending() override {
    add("  Database: {}\n    Posted date:  Unknown\n  Number of letters in database: {}\n  Number "
        "of sequences in database:  {}\n\n\n\n",
        job_.database_name, grouped(database().letters()), grouped(database().records()));
    add("{}", dialect_.scores);
  }

  const SearchJob& job_;
  Dialect dialect_;
  std::vector<Range> masks_;  // Of the query.
};
}  // namespace

std::unique_ptr<HitWriter> make_pairwise_writer(Context& context, OutputFile& file,
                                                const SearchJob& job) {
  return std::make_unique<PairwiseWriter>(context, file, job);
}
}  // namespace whorl::io
