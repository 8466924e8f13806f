#include <limits>

#include "whorl/learn/mf/kernels.hpp"

namespace whorl::mf {
namespace {
/// The best of the candidates so far, which come in the order for ties.
class Shortlist {
 public:
  explicit Shortlist(std::size_t count) : count_(count) {}

  [[nodiscard]] float bar() const { return bar_; }
  void add(float score, std::size_t place) {
    kept_.emplace_back(-score, place);
    if (kept_.size() >= 2 * count_) trim();
  }
  [[nodiscard]] std::vector<std::size_t> places() {
    trim();
    std::vector<std::size_t> found;
    for (const auto& candidate : kept_) found.push_back(candidate.second);
    std::ranges::sort(found);
    return found;
  }

 private:
  void trim() {
    if (kept_.size() < count_) return;
    std::ranges::nth_element(kept_, kept_.begin() + static_cast<std::ptrdiff_t>(count_ - 1));
    kept_.resize(count_);
    bar_ = -kept_.back().first;
  }

  std::size_t count_;
  float bar_ = -std::numeric_limits<float>::infinity();
  std::vector<std::pair<float, std::size_t>> kept_;
};

/// `offer(user, score, place)` hears every score above that user's bar.
template <class Offer>
void scan(const Model& model, MatrixView<const float> panels, std::span<const std::uint32_t> users,
          std::span<const Shortlist> shortlists, const Offer& offer) {
  constexpr std::size_t panels_at_once = 16;
  Matrix<float> rows(round_up(users.size(), users_at_once), model.items.columns());
  for (std::size_t user = 0; user < users.size(); ++user) {
    if (users[user] != unknown)
      std::ranges::copy(model.users.row(users[user]), rows.row(user).begin());
    rows.row(user).back() = 1;
  }
  Matrix<float> scores(rows.rows(), panels_at_once * row_unit);
  for (std::size_t first = 0; first < panels.rows(); first += panels_at_once) {
    const auto some = panels.slice(first, std::min(panels_at_once, panels.rows() - first));
    for (std::size_t user = 0; user < users.size(); user += users_at_once)
      score_panels(rows.view().slice(user, users_at_once), some,
                   scores.view().slice(user, users_at_once));
    for (std::size_t user = 0; user < users.size(); ++user) {
      const std::span<const float> own = scores.row(user).first(some.rows() * row_unit);
      const float bar = shortlists[user].bar();
      std::uint32_t above = 0;
      for (const float score : own) above += score > bar ? 1 : 0;
      for (std::size_t at = 0; above > 0 && at < own.size(); ++at) {
        if (own[at] > shortlists[user].bar()) offer(user, own[at], first * row_unit + at);
      }
    }
  }
}
}  // namespace

double predict(const Model& model, std::uint32_t user, std::uint32_t item) {
  double sum = model.mean;
  if (user != unknown) sum += model.users.row(user).back();
  if (item != unknown) sum += model.items.row(item).back();
  for (std::size_t at = 0; user != unknown && item != unknown && at + 1 < model.users.columns();
       ++at)
    sum += double{model.users.row(user)[at]} * model.items.row(item)[at];
  return sum;
}

Recommender::Recommender(const Model& model) : model_(model) {
  std::vector<std::size_t> users(model.items.rows());
  for (const std::uint32_t item : model.seen.entries()) ++users[item];
  for (std::uint32_t item = 0; item < users.size(); ++item) {
    if (users[item] > 0) items_.push_back(item);
  }
  std::ranges::stable_sort(items_, std::greater(), [&](std::uint32_t item) { return users[item]; });
  panels_ = {divide_up(items_.size(), row_unit), model.items.columns() * row_unit};
  for (std::size_t place = 0; place < items_.size(); ++place) {
    for (std::size_t at = 0; at < model.items.columns(); ++at)
      panels_.row(place / row_unit)[at * row_unit + place % row_unit] =
          model.items.row(items_[place])[at];
  }
}

SparseRows<Recommendation> Recommender::best(const Context& context,
                                             std::span<const std::uint32_t> users,
                                             std::size_t count, bool keeps_seen) const {
  if (count == 0) throw UsageError("the number of items to recommend must be 1 or more");
  std::vector<std::vector<Recommendation>> found(users.size());
  context.threads().for_ranges(users.size(), 4 * users_at_once, [&](Range range, std::size_t) {
    if (context.is_asked_to_stop()) return;
    const std::span<const std::uint32_t> own = users.subspan(range.begin, range.size());
    std::vector shortlists(own.size(), Shortlist(std::min(count, items_.size() + 1)));
    scan(model_, panels_.view(), own, shortlists,
         [&](std::size_t user, float score, std::size_t place) {
           if (place >= items_.size()) return;
           if (keeps_seen || own[user] == unknown ||
               !std::ranges::binary_search(model_.seen.row(own[user]), items_[place]))
             shortlists[user].add(score, place);
         });
    for (std::size_t user = 0; user < own.size(); ++user) {
      std::vector<Recommendation>& row = found[range.begin + user];
      for (const std::size_t place : shortlists[user].places())
        row.push_back({items_[place], predict(model_, own[user], items_[place])});
      std::ranges::stable_sort(row, std::greater(), &Recommendation::score);
    }
  });
  SparseRows<Recommendation> rows(context.memory());
  for (const auto& row : found) rows.add_row(row);
  return rows;
}
}  // namespace whorl::mf
