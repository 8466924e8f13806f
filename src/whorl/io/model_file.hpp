#pragma once
#include <map>
#include <string>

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
  ModelHeader header;
  std::map<std::string, Matrix<double>> arrays;
};

/// Collective. An array is the rows that the ranks pass, in rank order. The caller commits `file`.
void write_model(Cluster& cluster, OutputFile& file, const ModelHeader& header,
                 const std::map<std::string, MatrixView<const double>>& arrays);

/// Both throw InputError for a damaged or newer file. The first names it.
[[nodiscard]] SavedModel read_model(const std::string& path);
[[nodiscard]] SavedModel read_model(const Container& container);
}  // namespace whorl::io
