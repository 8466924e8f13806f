#include "whorl/io/corpus/bags.hpp"

#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t recent_words = 1 << 13;

/// Its first words, up to a whole character.
std::string opening_of(std::string_view text) {
  constexpr std::size_t enough_bytes = 120;
  std::string opening;
  for (const char byte : text) {
    if (opening.size() >= enough_bytes && (byte & 0xc0) != 0x80) return opening + "…";
    const bool is_blank = byte >= 0 && byte <= ' ';
    if (!is_blank || (!opening.empty() && opening.back() != ' ')) opening += is_blank ? ' ' : byte;
  }
  return opening;
}
}  // namespace

Bags::Bags(Context& context, bool is_pretokenized)
    : context_(context), dictionary_(context.memory()), corpus_{lda::Counts(context.memory())} {
  for (std::size_t thread = 0; thread < context.threads().count(); ++thread)
    workers_.push_back({Tokenizer(is_pretokenized), std::vector<Recent>(recent_words)});
}

void Bags::count(std::string_view text, Batch& batch, std::size_t thread) {
  Worker& worker = workers_[thread];
  worker.tokenizer.split(text, [&](std::string_view word) {
    Recent& recent = worker.recent[hash_of(std::as_bytes(std::span(word))) % recent_words];
    if (recent.word != word) {
      const auto id = static_cast<std::size_t>(dictionary_.id_of(word));
      if (id > 2 * lda::max_words)
        throw InputError("it has more than the limit of " + grouped(lda::max_words) + " words");
      recent = {std::string(word), static_cast<std::uint32_t>(id)};
      if (id >= worker.counts.size()) worker.counts.resize(2 * id + 1);
    }
    if (worker.counts[recent.id]++ == 0) worker.row.push_back({recent.id});
  });
  for (lda::Count& count : worker.row) count.times = std::exchange(worker.counts[count.of], 0);
  batch.documents.add_row(worker.row);
  worker.row.clear();
  batch.openings.push_back(opening_of(text));
}

void Bags::append(const Batch& batch) {
  for (std::size_t row = 0; row < batch.documents.rows(); ++row) {
    corpus_.documents.add_row(batch.documents.row(row));
    corpus_.openings.push_back(batch.openings[row], context_.memory());
  }
  context_.report({"reading", "documents", static_cast<double>(corpus_.documents.rows())});
}

void Bags::add_all(std::size_t tasks,
                   const std::function<void(std::size_t, Batch&, std::size_t)>& fill) {
  const std::size_t wave = 64 * context_.threads().count();
  for (std::size_t first = 0; first < tasks && !context_.is_asked_to_stop(); first += wave) {
    std::vector<Batch> batches(std::min(wave, tasks - first));
    context_.threads().for_each(batches.size(), [&](std::size_t task, std::size_t thread) {
      fill(first + task, batches[task], thread);
    });
    for (const Batch& batch : batches) append(batch);
  }
}

Corpus Bags::finish() {
  context_.stop_if_asked();
  std::vector<std::uint32_t> places;
  corpus_.words = concatenate(context_, dictionary_.settle_all(context_, places));
  renumber(corpus_.documents, places, context_.memory(), context_.threads());
  corpus_.total_documents = context_.cluster().place(corpus_.documents.rows()).total;
  return std::move(corpus_);
}

void renumber(lda::Counts& documents, std::span<const std::uint32_t> renumbered,
              const Memory& memory, const Threads& threads) {
  for_runs_of(threads, documents, 1 << 14, [&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (lda::Count& count : documents.row(row)) count.of = renumbered[count.of];
      std::ranges::sort(documents.row(row), {}, &lda::Count::of);
    }
  });
  if (std::ranges::count(renumbered, dropped) == 0) return;
  lda::Counts kept(memory);
  for (std::size_t row = 0; row < documents.rows(); ++row) {
    const std::span<const lda::Count> counts = documents.row(row);
    kept.add_row({counts.begin(), std::ranges::lower_bound(counts, dropped, {}, &lda::Count::of)});
  }
  documents = std::move(kept);
}
}  // namespace whorl::io
