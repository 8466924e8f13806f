#include <cmath>

#include "whorl/learn/mf/trainer.hpp"

namespace whorl::mf {
namespace {
/// It fits values of mean 0 and deviation 1, so that one learning rate suits any scale. The factors
/// and their penalty are scaled to match, which leaves the sum that it minimises the same.
class Sgd final : public Trainer {
 public:
  explicit Sgd(const Problem& problem)
      : problem_(problem),
        rank_(problem.options.rank),
        penalties_(round_up(rank_ + 4, row_unit), static_cast<float>(problem.options.lambda)),
        model_(
            problem.context,
            {.local_rows = problem.ratings.users,
             .shared_rows = problem.ratings.items,
             .width = penalties_.size(),
             .seed = problem.options.seed},
            samples(false),
            [&](SharedModel::Kind kind, std::size_t row, std::span<float> values) {
              problem.start(kind == SharedModel::Kind::shared, row, values);
              values[columns_of(kind).one] = 1;
            },
            samples(true)) {
    std::fill_n(penalties_.begin(), rank_,
                static_cast<float>(problem.options.lambda / problem.deviation));
  }

  void iterate(const Progress& progress) override {
    // Large first steps get the factors away from zero, and small later ones let them settle.
    const double rate = problem_.options.learning_rate / (1 + std::pow(progress.done / 20, 2));
    const Descent descent{
        rank_, static_cast<float>(std::max(rate, problem_.options.learning_rate / 10)), penalties_};
    std::vector<ExactSum> squares(problem_.context.threads().count());
    model_.sweep(
        [&](std::span<const Sample> run, MatrixView<float> users, MatrixView<float> items,
            std::size_t thread) { squares[thread] += descend(descent, run, users, items); },
        progress);
    if (!(rmse(squares, problem_.training) < 100 * problem_.deviation))
      fail_diverged(problem_.options);
  }

  double train_rmse() override {
    std::vector<ExactSum> squares(problem_.context.threads().count());
    model_.sweep(measure_into(squares));
    return rmse(squares, problem_.training);
  }

  double validation_error() override {
    std::vector<ExactSum> squares(problem_.context.threads().count());
    model_.visit_held_out(measure_into(squares));
    return rmse(squares, problem_.held_out);
  }

  void copy_to(Model& model) override {
    model.users = share_of(SharedModel::Kind::local);
    model.items = share_of(SharedModel::Kind::shared);
  }

  void save(StateWriter& writer) const override { model_.save(writer); }
  void restore(StateReader& reader) override { model_.restore(reader); }

 private:
  [[nodiscard]] Columns columns_of(SharedModel::Kind kind) const {
    return kind == SharedModel::Kind::local ? Columns::of_users(rank_) : Columns::of_items(rank_);
  }
  /// A row that has had no step counts as zeros.
  [[nodiscard]] bool is_trained(std::span<const float> row) const {
    return row[rank_ + 2] + row[rank_ + 3] != 0;
  }

  [[nodiscard]] List<Sample> samples(bool held_out) const {
    List<Sample> chosen(problem_.context.memory());
    for (const Rating& rating : problem_.ratings.own) {
      if (problem_.is_held_out(rating) == held_out)
        chosen.push_back({rating.user, rating.item,
                          static_cast<float>((rating.value - problem_.mean) / problem_.deviation)});
    }
    return chosen;
  }

  [[nodiscard]] SharedModel::Update measure_into(std::vector<ExactSum>& squares) const {
    return [this, &squares](std::span<const Sample> run, MatrixView<float> users,
                            MatrixView<float> items, std::size_t thread) {
      double sum = 0;
      for (const Sample& sample : run) {
        const std::span<const float> user = users.row(sample.local_row);
        const std::span<const float> item = items.row(sample.shared_row);
        const double error =
            sample.value - (is_trained(user) && is_trained(item) ? product(user, item)
                                                                 : user[rank_] + item[rank_ + 1]);
        sum += error * error;
      }
      squares[thread] += sum;
    };
  }

  [[nodiscard]] double rmse(std::span<const ExactSum> squares, std::size_t count) const {
    return std::sqrt(total_of(problem_.context.cluster(), squares) / static_cast<double>(count)) *
           problem_.deviation;
  }

  [[nodiscard]] Matrix<float> share_of(SharedModel::Kind kind) const {
    const Matrix<float> rows = model_.share(kind);
    Matrix<float> share(rows.rows(), rank_ + 1, problem_.context.memory());
    const double root = std::sqrt(problem_.deviation);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (!is_trained(rows.row(row))) continue;
      for (std::size_t at = 0; at < rank_; ++at)
        share.row(row)[at] = static_cast<float>(rows.row(row)[at] * root);
      share.row(row).back() =
          static_cast<float>(rows.row(row)[columns_of(kind).bias] * problem_.deviation);
    }
    return share;
  }

  const Problem& problem_;
  std::size_t rank_;
  std::vector<float> penalties_;
  SharedModel model_;
};
}  // namespace

std::unique_ptr<Trainer> make_sgd(const Problem& problem) { return std::make_unique<Sgd>(problem); }
}  // namespace whorl::mf
