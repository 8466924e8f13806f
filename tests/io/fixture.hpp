#pragma once
#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "support/world.hpp"
#include "whorl/io/table_reader.hpp"

namespace whorl::test {
using Rows = std::vector<std::vector<double>>;
using Names = std::vector<std::string>;

/// Every rank's items, in rank order.
template <class T>
std::vector<T> joined(const std::vector<T>& own) {
  std::vector<T> all;
  for (const auto& part : world().allgather(own)) all.insert(all.end(), part.begin(), part.end());
  return all;
}

inline std::vector<double> joined(const Buffer<double>& own) {
  return joined(std::vector(own.begin(), own.end()));
}

inline Names listed(const Texts& texts) {
  Names names;
  for (std::size_t index = 0; index < texts.size(); ++index) names.emplace_back(texts[index]);
  return names;
}

inline Names joined(const Texts& own) { return joined(listed(own)); }

/// The rows of all ranks.
Rows all_rows(const io::NumericTable& table);

/// The message of the Error that `action` throws.
std::string error_of(const std::function<void()>& action);

/// A fresh folder that all ranks share, and a context that keeps its notes.
class TableTest : public testing::Test, private Observer {
 protected:
  TableTest();
  ~TableTest() override;

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  /// Returns the path, once the file is there for every rank.
  std::string save(const std::string& bytes, const std::string& name = "t.csv");
  [[nodiscard]] std::string load(const std::string& name) const;
  [[nodiscard]] Names files() const;

  io::NumericTable read(const std::string& text, const io::ReadOptions& options = {});
  std::string read_error(const std::string& text, const io::ReadOptions& options = {});
  /// Those since the last call, one to a line.
  std::string notes();

  Context context{world(), {.threads = 3, .observer = this}};

 private:
  void note(std::string_view message) override { notes_.append(message).push_back('\n'); }

  std::string folder_;
  std::string notes_;
};
}  // namespace whorl::test
