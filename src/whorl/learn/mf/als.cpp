#include <cmath>

#include "whorl/learn/mf/trainer.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/group_rows.hpp"
#include "whorl/runtime/rotation.hpp"

namespace whorl::mf {
namespace {
/// The users or the items. Every rank has all rows, and the links of a run of them.
struct Side {
  Columns columns;
  Matrix<float> rows;
  Range own;
  SparseRows<Link> links;
};

/// Repeated pairs stand side by side, and become one.
SparseRows<Link> with_sums(const SparseRows<Link>& links, const Memory& memory) {
  SparseRows<Link> summed(memory);
  std::vector<Link> row;
  for (std::size_t index = 0; index < links.rows(); ++index, row.clear()) {
    for (const Link link : links.row(index)) {
      if (row.empty() || row.back().partner != link.partner) row.push_back({link.partner, 0});
      row.back().value += link.value;
    }
    summed.add_row(row);
  }
  return summed;
}

class Als final : public Trainer {
 public:
  explicit Als(const Problem& problem)
      : problem_(problem),
        options_(problem.options),
        context_(problem.context),
        cluster_(context_.cluster()),
        width_(round_up(options_.rank + (options_.is_implicit ? 0 : 2), row_unit)),
        users_(make_side(false)),
        items_(make_side(true)),
        held_out_(options_.validation > 0 ? group(false, users_.own, true) : SparseRows<Link>()) {}

  void iterate(const Progress& progress) override {
    fit(users_, items_);
    context_.report(progress.plus(1, 2));
    fit(items_, users_);
  }

  double train_rmse() override { return rmse(users_.links); }

  double validation_error() override {
    if (!options_.is_implicit) return rmse(held_out_);
    constexpr int rivals = 16;
    return mean_over(held_out_, [&](std::size_t user, Link link) {
      RandomStream random(problem_.split_key + 1 + (std::uint64_t{user} << 32 | link.partner));
      const float own = score(user, link.partner);
      double lost = 0;
      for (int rival = 0; rival < rivals; ++rival) {
        const float other = score(user, random.below(items_.rows.rows()));
        lost += other > own ? 1 : other == own ? 0.5 : 0;
      }
      return lost / rivals;
    });
  }

  void copy_to(Model& model) override {
    model.users = share_of(users_);
    model.items = share_of(items_);
  }

  /// The users' rows and then the items', as one list that the ranks share evenly.
  void save(StateWriter& writer) const override {
    const std::span<const float> users = users_.rows.values();
    const std::span<const float> items = items_.rows.values();
    const Range own = even_share(users.size() + items.size(), cluster_.rank(), cluster_.size());
    saved_ = Buffer<float>(own.size(), context_.memory());
    for (std::size_t at = own.begin; at < own.end; ++at)
      saved_[at - own.begin] = at < users.size() ? users[at] : items[at - users.size()];
    writer.rows = std::as_bytes(std::span(saved_));
  }
  void restore(StateReader& reader) override {
    reader.fetch_rows(0, std::as_writable_bytes(users_.rows.values()));
    reader.fetch_rows(users_.rows.values().size_bytes(),
                      std::as_writable_bytes(items_.rows.values()));
  }

 private:
  [[nodiscard]] SparseRows<Link> group(bool by_item, Range own, bool held_out) const {
    const std::span<const Rating> ratings = problem_.ratings.own;
    auto links =
        group_rows<Link>(context_, own, ratings.size(), [&](std::size_t index, const auto& emit) {
          const Rating& rating = ratings[index];
          if (problem_.is_held_out(rating) != held_out) return;
          const auto value =
              static_cast<float>((rating.value - problem_.mean) * options_.confidence);
          emit(by_item ? rating.item : rating.user,
               Link{by_item ? rating.user : rating.item, value});
        });
    return options_.is_implicit ? with_sums(links, context_.memory()) : std::move(links);
  }

  [[nodiscard]] Side make_side(bool is_item) const {
    const std::size_t count = is_item ? problem_.ratings.items : problem_.ratings.users;
    std::vector<std::size_t> work(count);
    for (const Rating& rating : problem_.ratings.own)
      work[is_item ? rating.item : rating.user] += problem_.is_held_out(rating) ? 0 : 1;
    cluster_.allreduce_each(std::span(work), Sum{});
    Side side{options_.is_implicit ? Columns{options_.rank}
              : is_item            ? Columns::of_items(options_.rank)
                                   : Columns::of_users(options_.rank),
              Matrix<float>(count, width_, context_.memory())};
    context_.threads().for_ranges(count, 1024, [&](Range range, std::size_t) {
      for (std::size_t row = range.begin; row < range.end; ++row) {
        // Users are fitted first, so they need no start.
        if (is_item && work[row] > 0) problem_.start(is_item, row, side.rows.row(row));
        if (side.columns.has_bias()) side.rows.row(row)[side.columns.one] = 1;
        work[row] += options_.rank / 2 + 1;
      }
    });
    Cluster alone;
    const std::vector<std::size_t> edges = cut_by_work(alone, work, cluster_.size());
    side.own = {edges[cluster_.rank()], edges[cluster_.rank() + 1]};
    side.links = group(is_item, side.own, false);
    return side;
  }

  /// Parts whose edges depend on the rows alone are added in order.
  [[nodiscard]] Matrix<float> gram_of(MatrixView<const float> rows) const {
    const std::size_t parts = std::min<std::size_t>(64, divide_up(rows.rows(), 4 * width_));
    const Range own = even_share(parts, cluster_.rank(), cluster_.size());
    Matrix<float> sums(parts, width_ * width_);
    context_.threads().for_each(own.size(), [&](std::size_t index, std::size_t) {
      const Range part = even_share(rows.rows(), own.begin + index, parts);
      add_gram(rows.slice(part.begin, part.size()),
               {sums.row(own.begin + index).data(), width_, width_});
    });
    allgather_rows(cluster_, sums.view(), own);
    Matrix<float> gram(1, width_ * width_);
    for (std::size_t part = 0; part < parts; ++part)
      std::ranges::transform(gram.values(), sums.row(part), gram.values().begin(), std::plus());
    return gram;
  }

  [[nodiscard]] bool is_exact() const {
    // Up to these ranks an exact solution costs little more.
    return options_.solver == Solver::automatic
               ? options_.rank <= (options_.is_implicit ? 16U : 64U)
               : options_.solver == Solver::cholesky;
  }

  void fit(Side& side, const Side& partners) {
    const Matrix<float> gram =
        options_.is_implicit ? gram_of(partners.rows.view()) : Matrix<float>();
    const Half half{side.columns,
                    width_,
                    partners.rows.values().data(),
                    options_.is_implicit ? gram.values().data() : nullptr,
                    static_cast<float>(options_.lambda),
                    is_exact()};
    const MatrixView<float> own = side.rows.view().slice(side.own.begin, side.own.size());
    cluster_.together([&] {
      if (Gpu* gpu = context_.gpu())
        return solve_rows(*gpu, half, partners.rows.rows(), side.links, own);
      for_runs_of(context_.threads(), side.links, 4096, [&](Range rows, std::size_t) {
        solve_rows(half, side.links, rows.begin, own.slice(rows.begin, rows.size()));
      });
    });
    allgather_rows(cluster_, side.rows.view(), side.own);
  }

  [[nodiscard]] float score(std::size_t user, std::size_t item) const {
    return product(users_.rows.row(user), items_.rows.row(item));
  }

  /// Of term(user, link).
  template <class Term>
  [[nodiscard]] double mean_over(const SparseRows<Link>& links, const Term& term) const {
    std::vector<ExactSum> sums(context_.threads().count());
    for_runs_of(context_.threads(), links, 1 << 14, [&](Range rows, std::size_t thread) {
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        double sum = 0;
        for (const Link link : links.row(row)) sum += term(users_.own.begin + row, link);
        sums[thread] += sum;
      }
    });
    return total_of(cluster_, sums) /
           static_cast<double>(cluster_.allreduce(links.entries().size(), Sum{}));
  }

  [[nodiscard]] double rmse(const SparseRows<Link>& links) const {
    return std::sqrt(mean_over(links, [&](std::size_t user, Link link) {
      const double error = (options_.is_implicit ? 1 : link.value) - score(user, link.partner);
      return error * error;
    }));
  }

  [[nodiscard]] Matrix<float> share_of(const Side& side) const {
    const Range own = even_share(side.rows.rows(), cluster_.rank(), cluster_.size());
    Matrix<float> share(own.size(), options_.rank + 1, context_.memory());
    for (std::size_t row = 0; row < own.size(); ++row) {
      const std::span<const float> values = side.rows.row(own.begin + row);
      std::copy_n(values.begin(), options_.rank, share.row(row).begin());
      if (side.columns.has_bias()) share.row(row).back() = values[side.columns.bias];
    }
    return share;
  }

  const Problem& problem_;
  const Options& options_;
  Context& context_;
  Cluster& cluster_;
  std::size_t width_;
  Side users_;
  Side items_;
  SparseRows<Link> held_out_;
  mutable Buffer<float> saved_;
};
}  // namespace

std::unique_ptr<Trainer> make_als(const Problem& problem) { return std::make_unique<Als>(problem); }
}  // namespace whorl::mf
