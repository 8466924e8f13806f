#pragma once
#include <map>
#include <string>

#include "whorl/core/sparse_rows.hpp"
#include "whorl/io/table_reader.hpp"
#include "whorl/storage/container.hpp"

/// Saved models of every kind. docs/formats.md describes the file.
namespace whorl::io {
/// All but the arrays. It must hold nothing that depends on the threads, the ranks or the time.
struct ModelHeader {
  std::string kind;  ///< The command that made it.
  Features features;
  std::map<std::string, std::string> settings;
  std::map<std::string, double> figures;
};

struct SavedModel {
  explicit SavedModel(ModelHeader about = {}) : header(std::move(about)) {}
  SavedModel(SavedModel&&) = default;
  SavedModel& operator=(SavedModel&&) = default;
  ~SavedModel() = default;

  ModelHeader header;
  std::map<std::string, Matrix<double>> arrays;
  std::map<std::string, Matrix<float>> float_arrays;
  std::map<std::string, Matrix<std::uint32_t>> count_arrays;
  std::map<std::string, Texts> texts;
};

/// One rank's rows of an array, or its run of a list of texts.
using ModelPart = std::variant<MatrixView<const double>, MatrixView<const float>,
                               MatrixView<const std::uint32_t>, const Texts*>;

/// Collective. A part is what the ranks pass, in rank order. The caller commits `file`.
void write_model(Cluster& cluster, OutputFile& file, const ModelHeader& header,
                 const std::map<std::string, ModelPart>& parts);

/// Both throw InputError for a damaged or newer file. The first names it.
[[nodiscard]] SavedModel read_model(const std::string& path);
[[nodiscard]] SavedModel read_model(const Container& container);

/// Rows of unequal lengths, whose entries are whole numbers of 32 bits, become two parts. Returns
/// what one of them refers to.
template <class Entry>
[[nodiscard]] std::vector<std::uint32_t> add_rows(std::map<std::string, ModelPart>& parts,
                                                  const std::string& name,
                                                  const SparseRows<Entry>& rows) {
  std::vector<std::uint32_t> lengths(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row)
    lengths[row] = static_cast<std::uint32_t>(rows.row(row).size());
  parts[name + "_lengths"] = MatrixView<const std::uint32_t>(lengths.data(), lengths.size(), 1);
  parts[name] = MatrixView(reinterpret_cast<const std::uint32_t*>(rows.entries().data()),
                           rows.entries().size(), sizeof(Entry) / 4);
  return lengths;
}

/// Takes them out again. Throws std::out_of_range if they aren't all there.
template <class Entry>
[[nodiscard]] SparseRows<Entry> rows_in(const SavedModel& saved, const std::string& name) {
  std::span<const std::byte> rest = std::as_bytes(saved.count_arrays.at(name).values());
  SparseRows<Entry> rows;
  for (const std::size_t length : saved.count_arrays.at(name + "_lengths").values()) {
    if (length * sizeof(Entry) > rest.size()) throw std::out_of_range(name);
    ByteReader(rest).fill(std::as_writable_bytes(std::span(rows.add_row(length), length)));
    rest = rest.subspan(length * sizeof(Entry));
  }
  return rows;
}
}  // namespace whorl::io
