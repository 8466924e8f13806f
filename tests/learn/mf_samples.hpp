#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/mf/mf.hpp"

namespace whorl::test {
/// This rank's share of some ratings of rank 2 with a little noise. The last user has none.
struct SampleRatings {
  SampleRatings(const Cluster& cluster, std::size_t user_count, std::size_t item_count,
                std::size_t count)
      : users(user_count), items(item_count) {
    const Random random(4);
    for (std::size_t at = cluster.rank(); at < count; at += cluster.size()) {
      const auto user = static_cast<std::uint32_t>(random.below(users - 1, 0, at));
      const auto item = static_cast<std::uint32_t>(random.below(items, 1, at));
      const double value = 3 * random.uniform(2, user) * random.uniform(3, item) +
                           2 * random.uniform(4, user) * random.uniform(5, item) +
                           random.uniform(6, at) / 4;
      own.push_back({user, item, static_cast<float>(value)});
    }
  }

  [[nodiscard]] mf::Model fit(Context& context, const mf::Options& options) const {
    return mf::gather(context, mf::fit(context, {users, items, own}, options).model);
  }

  std::size_t users;
  std::size_t items;
  std::vector<mf::Rating> own;
};

inline std::vector<double> some_predictions(const mf::Model& model) {
  std::vector<double> predictions;
  for (std::uint32_t user = 0; user < model.users.rows(); ++user)
    predictions.push_back(mf::predict(model, user, user % model.items.rows()));
  return predictions;
}
}  // namespace whorl::test
