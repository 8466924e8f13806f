#include "whorl/io/vertex_names.hpp"

#include <fmt/format.h>

#include "whorl/core/words.hpp"

namespace whorl::io {
using graph::Id;

Texts VertexNames::texts_of(Context& context, std::span<const Id> ids) const {
  Cluster& cluster = context.cluster();
  const auto first = static_cast<Id>(cluster.place(own.size()).first);
  Texts texts;
  if (cluster.size() == 1) {
    for (const Id id : ids) texts.push_back(id < 0 ? "" : own[id], context.memory());
    return texts;
  }
  const std::vector<Id> firsts = cluster.allgather(first);
  const auto rank_of = [&](Id id) {
    return std::ranges::upper_bound(firsts, id) - firsts.begin() - 1;
  };
  std::vector<ByteWriter> questions(cluster.size());
  for (const Id id : ids) {
    if (id >= 0) questions[rank_of(id)].write(id);
  }
  std::vector<Bytes> parcels;
  for (ByteWriter& writer : questions) parcels.push_back(writer.take());
  parcels = cluster.exchange(std::move(parcels));
  for (Bytes& parcel : parcels) {
    ByteWriter answer;
    for (ByteReader asked(parcel); !asked.done();)
      answer.write(std::string(own[asked.read<Id>() - first]));
    parcel = answer.take();
  }
  parcels = cluster.exchange(std::move(parcels));
  std::vector<ByteReader> answers(parcels.begin(), parcels.end());
  for (const Id id : ids)
    texts.push_back(id < 0 ? "" : answers[rank_of(id)].read<std::string>(), context.memory());
  return texts;
}

std::vector<Id> VertexNames::ids_of(Context& context, std::span<const std::string> texts,
                                    std::string_view role) const {
  const std::size_t first = context.cluster().place(own.size()).first;
  std::vector<Id> ids;
  for (const std::string& text : texts) {
    const std::size_t at =
        first_where({0, own.size()}, [&](auto place) { return own[place] >= text; });
    ids.push_back(at < own.size() && own[at] == text ? static_cast<Id>(first + at) : -1);
  }
  context.cluster().allreduce_each(std::span(ids), Max{});
  if (const auto lost = std::ranges::find(ids, -1); lost != ids.end()) {
    throw InputError(fmt::format("the {} {} is not a vertex of the graph", role,
                                 shown(texts[lost - ids.begin()])));
  }
  return ids;
}
}  // namespace whorl::io
