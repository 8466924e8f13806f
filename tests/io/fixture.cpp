#include "io/fixture.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "whorl/core/error.hpp"

namespace whorl::test {
Rows all_rows(const io::NumericTable& table) {
  Rows rows;
  table.view().visit([&](auto matrix) {
    for (std::size_t row = 0; row < matrix.rows(); ++row) {
      rows.emplace_back(matrix.row(row).begin(), matrix.row(row).end());
    }
  });
  return joined(rows);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TableTest::TableTest() : folder_(testing::TempDir() + "whorl-XXXXXX") {
  if (world().is_root()) mkdtemp(folder_.data());
  world().broadcast(folder_);
}

TableTest::~TableTest() {
  world().barrier();
  if (world().is_root()) std::filesystem::remove_all(folder_);
}

std::string TableTest::save(const std::string& bytes, const std::string& name) {
  world().barrier();
  if (world().is_root()) std::ofstream(path(name)) << bytes;
  world().barrier();
  return path(name);
}

std::string TableTest::load(const std::string& name) const {
  world().barrier();
  std::ostringstream bytes;
  bytes << std::ifstream(path(name)).rdbuf();
  world().barrier();
  return bytes.str();
}

Names TableTest::files() const {
  world().barrier();
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  world().barrier();
  return names;
}

io::NumericTable TableTest::read(const std::string& text, const io::ReadOptions& options) {
  return io::read_table(context, save(text), options);
}

std::string TableTest::read_error(const std::string& text, const io::ReadOptions& options) {
  return error_of([&] { read(text, options); });
}

std::string TableTest::notes() {
  world().broadcast(notes_);
  return std::exchange(notes_, {});
}
}  // namespace whorl::test
