#include "whorl/io/read/dictionary.hpp"

namespace whorl::io {
namespace {
using Id = Dictionary::Id;
/// A text, and where it came from.
using Entry = std::pair<std::string_view, Id*>;

/// Collective. The first text of each rank after the first.
std::vector<std::string> choose_borders(Cluster& cluster, const std::vector<Entry>& sorted) {
  const std::size_t step =
      divide_up(cluster.allreduce(sorted.size(), Sum{}) + 1, 64 * cluster.size());
  std::vector<std::string> samples;
  for (std::size_t at = step / 2; at < sorted.size(); at += step)
    samples.emplace_back(sorted[at].first);
  samples = cluster.concatenate(samples);
  std::ranges::sort(samples);
  std::vector<std::string> borders;
  for (std::size_t rank = 1; rank < cluster.size() && !samples.empty(); ++rank)
    borders.push_back(samples[samples.size() * rank / cluster.size()]);
  return borders;
}

/// Keeps each of the sorted texts once, and gives each entry its place.
Texts number(const Context& context, const std::vector<Entry>& sorted) {
  Texts names;
  for (const auto& [text, id] : sorted) {
    if (names.empty() || names[names.size() - 1] != text) names.push_back(text, context.memory());
    *id = static_cast<Id>(names.size() - 1);
  }
  return names;
}
}  // namespace

Id Dictionary::id_of(std::string_view text) {
  const std::size_t whole_hash = std::hash<std::string_view>{}(text);
  const auto hash = static_cast<std::uint32_t>(whole_hash >> 32);
  auto& [mutex, cells, texts] = shards_[whole_hash % shard_count];
  const std::scoped_lock lock(mutex);
  if (2 * texts.size() >= cells.size()) {
    const auto old =
        std::exchange(cells, std::vector<Cell>(std::max<std::size_t>(2 * cells.size(), 16)));
    for (const Cell cell : old) {
      std::size_t at = cell.hash & (cells.size() - 1);
      while (cell.number != 0 && cells[at].number != 0) at = (at + 1) & (cells.size() - 1);
      if (cell.number != 0) cells[at] = cell;
    }
  }
  for (std::size_t at = hash;; ++at) {
    Cell& cell = cells[at & (cells.size() - 1)];
    if (cell.number == 0) {
      texts.push_back(text, memory_);
      cell = {hash, static_cast<std::uint32_t>(texts.size())};
    }
    if (cell.hash == hash && texts[cell.number - 1] == text)
      return static_cast<Id>((cell.number - 1) * shard_count + whole_hash % shard_count);
  }
}

Texts Dictionary::settle(Context& context, std::span<Id> ids) const {
  Cluster& cluster = context.cluster();
  std::vector<Entry> own;
  for (Id& id : ids) own.emplace_back(text_of(id), &id);
  std::ranges::sort(own);
  if (cluster.size() == 1) return number(context, own);

  const std::vector<std::string> borders = choose_borders(cluster, own);
  std::vector<std::vector<std::string>> texts(cluster.size());
  for (const auto& [text, id] : own)
    texts[std::ranges::upper_bound(borders, text) - borders.begin()].emplace_back(text);
  std::vector<Bytes> parcels;
  for (auto& some : texts) parcels.push_back(to_bytes(std::exchange(some, {})));
  parcels = cluster.exchange(std::move(parcels));

  std::vector<std::vector<Id>> answers(cluster.size());
  std::vector<Entry> arrived;
  for (std::size_t rank = 0; rank < cluster.size(); ++rank) {
    texts[rank] = from_bytes<std::vector<std::string>>(std::exchange(parcels[rank], {}));
    answers[rank].resize(texts[rank].size());
    for (std::size_t at = 0; at < texts[rank].size(); ++at)
      arrived.emplace_back(texts[rank][at], &answers[rank][at]);
  }
  std::ranges::sort(arrived);
  Texts names = number(context, arrived);
  const auto first = static_cast<Id>(cluster.place(names.size()).first);
  for (const auto& [text, id] : arrived) *id += first;
  std::ranges::transform(answers, parcels.begin(), to_bytes<std::vector<Id>>);
  auto next = own.begin();
  for (const Bytes& parcel : cluster.exchange(std::move(parcels))) {
    for (const Id id : from_bytes<std::vector<Id>>(parcel)) *next++->second = id;
  }
  return names;
}

Texts Dictionary::settle_all(Context& context, std::vector<std::uint32_t>& places) const {
  std::vector<Id> ids;
  for (std::size_t shard = 0; shard < shard_count; ++shard) {
    for (std::size_t text = 0; text < shards_[shard].texts.size(); ++text)
      ids.push_back(static_cast<Id>(text * shard_count + shard));
  }
  std::vector<Id> settled = ids;
  Texts names = settle(context, settled);
  places.resize(ids.empty() ? 0 : std::ranges::max(ids) + 1);
  if (context.cluster().allreduce(
          std::max(places.size(), context.cluster().place(names.size()).total), Max{}) >=
      UINT32_MAX)
    throw InputError("it has more than the limit of 4 billion different ids");
  for (std::size_t at = 0; at < ids.size(); ++at)
    places[ids[at]] = static_cast<std::uint32_t>(settled[at]);
  return names;
}

Texts concatenate(Context& context, Texts own) {
  if (context.cluster().size() == 1) return own;
  ByteWriter writer;
  for (std::size_t index = 0; index < own.size(); ++index) writer.write(std::string(own[index]));
  Texts all;
  for (const Bytes& part : context.cluster().allgather_bytes(writer.take())) {
    for (ByteReader reader(part); !reader.done();)
      all.push_back(reader.read<std::string>(), context.memory());
  }
  return all;
}
}  // namespace whorl::io
