#pragma once
#include "whorl/io/table_reader.hpp"
#include "whorl/learn/mf/mf.hpp"

/// Tables of users and items, whose ids are text. Besides the usual formats, text may have ::
/// between its cells. All is collective, and InputErrors name the file.
namespace whorl::io {
struct RatingTable {
  [[nodiscard]] mf::Ratings view() const { return {total_users, total_items, ratings}; }

  List<mf::Rating> ratings;  ///< This rank's.
  /// This rank's runs of the ids, which are numbered in the order of their bytes.
  Texts users;
  Texts items;
  std::size_t total_users = 0;
  std::size_t total_items = 0;
  std::size_t total_ratings = 0;
  Features columns;
};

/// The user, the item and the value are the first three columns, or those that `options` names.
/// Implicit feedback may lack the value, which is then 1.
[[nodiscard]] RatingTable read_ratings(Context& context, const std::string& path,
                                       const ReadOptions& options = {}, bool is_implicit = false);

/// Where a table with these `names` has the first `count` of those. Not collective.
[[nodiscard]] std::vector<std::size_t> find_rating_columns(Context& context,
                                                           const std::vector<std::string>& names,
                                                           std::size_t count,
                                                           const Features& trained,
                                                           bool is_implicit);

/// Gets rows of the user, then the item if it was asked for, then ReadOptions::id if that is set.
/// It is called on any thread, and returns what to do in the rows' order.
using TakeLabels = std::function<std::function<void()>(MatrixView<const std::string> rows)>;

/// Reads the first `labels` of those columns. `trained` are the columns of the
/// ratings. Returns the rows of all ranks.
std::size_t stream_labels(Context& context, const std::string& path, const ReadOptions& options,
                          const Features& trained, std::size_t labels, const TakeLabels& take);
}  // namespace whorl::io
