#pragma once
#include "whorl/io/read/dictionary.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/io/read/request.hpp"
#include "whorl/io/vertex_names.hpp"

/// Files whose rows have one id or two, and perhaps a value: edges, vertices and personalizations.
namespace whorl::io {
struct ListRequest : Request {
  std::size_t ids = 2;
  bool wants_values = false;
  std::optional<bool> has_text_ids;  ///< Unset: work it out.
};

/// What the start of a file tells.
struct ListShape {
  bool has_text_ids = false;
  bool has_values = false;  ///< And they are wanted.
  bool is_undirected = false;
  std::size_t expected_rows = 0;  ///< For this rank; a guess.
};

/// Where rows go, from many threads at once.
struct ListSink {
  std::function<void(std::span<const graph::Id>, std::span<const double>, std::size_t thread)> rows;
  /// For a file of edges that also says which vertices there are.
  std::function<void(std::span<const graph::Id>, std::size_t thread)> vertices;
  Dictionary* dictionary = nullptr;  ///< For text ids.
};

/// Its InputErrors leave the file's name to the caller.
class ListFile {
 public:
  virtual ~ListFile() = default;
  [[nodiscard]] virtual ListShape shape() const = 0;
  /// Collective. Each rank gets a share of the rows.
  virtual void read(const ListSink& sink) = 0;
};

/// Both are collective, and what they are given must outlive the result. Unless the `file` is
/// shared, so that all ranks can seek in it, only the root has it.
[[nodiscard]] std::unique_ptr<ListFile> open_text_list(Context& context, const InputFile* file,
                                                       bool is_shared, const ListRequest& request);
[[nodiscard]] std::unique_ptr<ListFile> open_typed_list(Context& context, const InputFile& file,
                                                        const ListRequest& request);

/// Where the wanted fields are in a row.
struct ListColumns {
  std::vector<std::size_t> ids;
  std::optional<std::size_t> value;
};

/// Whether these are the usual names of such a list's columns.
[[nodiscard]] bool has_usual_names(std::span<const std::string> names, const ListRequest& request);

/// By ReadOptions::columns, by usual names, or else the first ones that are no row labels. `names`
/// is empty for a file without a header. Notes a choice that isn't plain.
[[nodiscard]] ListColumns choose_columns(std::span<const std::string> names, std::size_t width,
                                         const ListRequest& request);

/// For a format that says itself what its columns are. Throws InputError if the request chooses
/// some, or text ids that it doesn't have.
void refuse_choices(const ListRequest& request, bool has_text_ids);

/// The rows that one task has read.
struct ListRows {
  /// Throws InputError for a value that is negative or NaN, which the file spells as `text`.
  void add_value(double value, std::string_view text, const Request& request);

  std::vector<graph::Id> ids;
  std::vector<double> values;
};

/// Throws InputError unless it is a whole number from 0 to 2^63 - 1, which may be spelled as 7.0 or
/// as 1e+05.
[[nodiscard]] graph::Id parse_id(std::string_view text, char decimal = '.');
}  // namespace whorl::io
