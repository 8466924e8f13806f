#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/io/mf_model.hpp"
#include "whorl/io/rating_files.hpp"
#include "whorl/io/read/dictionary.hpp"

namespace whorl::python {
namespace {
using Places = Input<std::uint32_t, 1>;
using Factors = Input<float, 2>;

/// A whole model, and once it is asked for, its recommender.
struct Fitted {
  mf::Model model;
  std::optional<mf::Recommender> recommender;
};

mf::Model to_model(bool is_implicit, double mean, const Factors& users, const Factors& items,
                   const Input<std::int64_t, 1>& starts, const Input<std::uint32_t, 2>& seen) {
  const auto copy = [](const Factors& rows) {
    return Matrix<float>(MatrixView(rows.data(), rows.shape(0), rows.shape(1)));
  };
  return {is_implicit, mean, copy(users), copy(items), to_rows<std::uint32_t>(starts, seen)};
}

nb::tuple to_python(mf::Model model) {
  return nb::make_tuple(model.is_implicit, model.mean, to_array(std::move(model.users)),
                        to_array(std::move(model.items)), to_arrays(model.seen));
}

nb::tuple fit(Session& session, const io::RatingTable& table, mf::Options options) {
  mf::Result result;
  std::size_t resumed_from = 0;
  session.run([&](Context& context) {
    context.cluster().broadcast(options.seed);
    result = mf::fit(context, table.view(), options);
    result.model = mf::gather(context, std::move(result.model));
    resumed_from = context.checkpoint().resumed_steps();
  });
  return nb::make_tuple(to_python(std::move(result.model)), result.train_rmse,
                        result.best_iteration, result.validation_errors, resumed_from);
}

void bind_ratings(nb::module_& module) {
  nb::class_<io::RatingTable>(module, "Ratings").def("labels", [](const io::RatingTable& table) {
    return nb::make_tuple(to_list(table.users), to_list(table.items), table.columns);
  });
  module.def("ratings_of", [](const Places& users, const Places& items,
                              const Input<float, 1>& values, std::size_t total_users,
                              std::size_t total_items) {
    io::RatingTable table{
        .ratings = List<mf::Rating>({}), .total_users = total_users, .total_items = total_items};
    for (std::size_t row = 0; row < values.size(); ++row)
      table.ratings.push_back({users(row), items(row), values(row)});
    return table;
  });
  module.def("rating_columns", [](Session& session, const std::vector<std::string>& names,
                                  std::size_t count, const std::vector<std::string>& trained,
                                  bool is_implicit) {
    std::vector<std::size_t> places;
    session.run([&](Context& context) {
      places =
          io::find_rating_columns(context, names, count, {trained, !trained.empty()}, is_implicit);
    });
    return places;
  });
  module.def("read_ratings", [](Session& session, const nb::bytes& path, bool is_implicit) {
    io::RatingTable table{List<mf::Rating>({})};
    session.run([&, name = std::string(path.c_str())](Context& context) {
      table = io::read_ratings(context, name, {}, is_implicit);
      table.users = io::concatenate(context, std::move(table.users));
      table.items = io::concatenate(context, std::move(table.items));
    });
    return table;
  });
}
}  // namespace

void bind_mf(nb::module_& module) {
  bind_ratings(module);
  module.def("mf_fit", [](Session& session, const io::RatingTable& table, std::size_t rank,
                          const std::string& method, bool is_implicit, double confidence,
                          std::size_t iterations, double lambda, double learning_rate,
                          const std::string& solver, double validation, std::size_t patience,
                          std::uint64_t seed) {
    return fit(session, table,
               {rank, mf::method_named(method), is_implicit, confidence,
                iterations > 0 ? std::optional(iterations) : std::nullopt, lambda, learning_rate,
                mf::solver_named(solver), validation, patience, false, seed});
  });
  nb::class_<Fitted>(module, "Factors")
      .def("__init__",
           [](Fitted* self, bool is_implicit, double mean, const Factors& users,
              const Factors& items, const Input<std::int64_t, 1>& starts,
              const Input<std::uint32_t, 2>& seen) {
             new (self) Fitted{to_model(is_implicit, mean, users, items, starts, seen)};
           })
      .def("predict",
           [](const Fitted& self, const Places& users, const Places& items) {
             Buffer<double> predictions(users.size());
             for (std::size_t row = 0; row < users.size(); ++row)
               predictions[row] = mf::predict(self.model, users(row), items(row));
             return to_array(std::move(predictions));
           })
      .def("recommend", [](Fitted& self, Session& session, const Places& users, std::size_t count,
                           bool keeps_seen) {
        const mf::Recommender& recommender =
            self.recommender ? *self.recommender : self.recommender.emplace(self.model);
        Matrix<std::int64_t> items(users.size(), count);
        Matrix<double> scores(users.size(), count);
        session.run([&](Context& context) {
          const auto best =
              recommender.best(context, {users.data(), users.size()}, count, keeps_seen);
          std::ranges::fill(items.values(), -1);
          std::ranges::fill(scores.values(), NAN);
          for (std::size_t row = 0; row < best.rows(); ++row) {
            std::ranges::transform(best.row(row), items.row(row).begin(),
                                   &mf::Recommendation::item);
            std::ranges::transform(best.row(row), scores.row(row).begin(),
                                   &mf::Recommendation::score);
          }
        });
        return nb::make_tuple(to_array(std::move(items)), to_array(std::move(scores)));
      });
  module.def("mf_save",
             [](const nb::bytes& path, bool is_implicit, double mean, const Factors& users,
                const Factors& items, const Input<std::int64_t, 1>& starts,
                const Input<std::uint32_t, 2>& seen, const std::vector<std::string_view>& user_ids,
                const std::vector<std::string_view>& item_ids, const io::Features& columns,
                double train_rmse, double iterations) {
               save_alone(path, io::MfModel{to_model(is_implicit, mean, users, items, starts, seen),
                                            to_texts(user_ids), to_texts(item_ids), columns,
                                            train_rmse, iterations});
             });
  module.def("mf_load", [](io::SavedModel& file) {
    auto saved = io::MfModel::from(std::move(file));
    return nb::make_tuple(to_python(std::move(saved.model)), to_list(saved.users),
                          to_list(saved.items), saved.columns, saved.train_rmse, saved.iterations);
  });
}
}  // namespace whorl::python
