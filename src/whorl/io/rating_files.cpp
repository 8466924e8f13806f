#include "whorl/io/rating_files.hpp"

#include <fmt/format.h>

#include <cmath>

#include "whorl/io/read/dictionary.hpp"
#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
Request request_for(const ReadOptions& options, std::size_t columns, const Features& trained,
                    bool is_implicit = false) {
  Request request{
      .options = options,
      .roles = {
          {"the user", true, false, {"user", "userid", "uid", "customer", "customerid"}},
          {"the item",
           true,
           false,
           {"item", "itemid", "iid", "movie", "movieid", "product", "productid"}},
          {"the value", false, false, {"value", "rating", "score", "count", "plays", "weight"}}}};
  request.roles.back().is_optional = is_implicit;
  request.roles.resize(columns);
  for (std::size_t role = 0; trained.named && role < columns; ++role)
    request.roles[role].usual_names.push_back(trained.names.at(role));
  request.options.advice_on_text = "--columns picks the user, the item and the value";
  return request;
}
}  // namespace

RatingTable read_ratings(Context& context, const std::string& path, const ReadOptions& options,
                         bool is_implicit) {
  RatingTable table{List<mf::Rating>(context.memory())};
  Dictionary users(context.memory());
  Dictionary items(context.memory());
  const auto consume = [&](RowBatch& batch, const TakeTurn& take_turn) {
    std::vector<mf::Rating> ratings(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::string* const ids = &batch.ids[2 * row];
      const double value = batch.width > 0 ? batch.values[row] : 1;
      if (std::abs(value) > mf::max_value) {
        throw InputError(
            fmt::format("the value {} of the user {} for the item {} is past the limit of ±{:g}",
                        value, shown(ids[0]), shown(ids[1]), mf::max_value));
      }
      const bool has_same_user = row > 0 && ids[0] == ids[-2];
      ratings[row] = {has_same_user ? ratings[row - 1].user
                                    : static_cast<std::uint32_t>(users.id_of(trimmed(ids[0]))),
                      static_cast<std::uint32_t>(items.id_of(trimmed(ids[1]))),
                      static_cast<float>(value)};
    }
    take_turn([&] { table.ratings.append(ratings); });
  };
  use_file(context, path, request_for(options, 3, {{}, false}, is_implicit), [&](Reading& reading) {
    table.total_ratings = reading.consume_all(consume);
    table.columns = reading.columns();
    table.columns.names.resize(3, "value");
  });
  Cluster& cluster = context.cluster();
  cluster.broadcast(table.total_ratings);
  cluster.broadcast(table.columns.names);
  cluster.broadcast(table.columns.named);
  std::vector<std::uint32_t> user_places;
  std::vector<std::uint32_t> item_places;
  table.users = users.settle_all(context, user_places);
  table.items = items.settle_all(context, item_places);
  table.total_users = cluster.place(table.users.size()).total;
  table.total_items = cluster.place(table.items.size()).total;
  for (mf::Rating& rating : table.ratings)
    rating = {user_places[rating.user], item_places[rating.item], rating.value};
  return table;
}

std::vector<std::size_t> find_rating_columns(Context& context,
                                             const std::vector<std::string>& names,
                                             std::size_t count, const Features& trained,
                                             bool is_implicit) {
  Request request = request_for({}, count, trained, is_implicit);
  request.is_companion = true;
  request.note = [&](const std::string& text) { context.observer().note(text); };
  Schema schema;
  for (const std::string& name : names) schema.columns.push_back({name});
  Selection selection = select_columns(schema, request);
  selection.labels.insert(selection.labels.end(), selection.features.begin(),
                          selection.features.end());
  return selection.labels;
}

std::size_t stream_labels(Context& context, const std::string& path, const ReadOptions& options,
                          const Features& trained, std::size_t labels, const TakeLabels& take) {
  std::size_t rows = 0;
  use_file(context, path, request_for(options, labels, trained), [&](Reading& reading) {
    rows = reading.consume_all([&](RowBatch& batch, const TakeTurn& take_turn) {
      take_turn(take({batch.ids.data(), batch.rows, labels + (options.id.empty() ? 0 : 1)}));
    });
  });
  context.cluster().broadcast(rows);
  return rows;
}
}  // namespace whorl::io
