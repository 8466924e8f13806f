// Reads a table and writes it again, so that tests in other languages can reach the library.
#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <sstream>

#include "whorl/core/error.hpp"
#include "whorl/core/machine.hpp"
#include "whorl/io/table_reader.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/runtime/program.hpp"

namespace {
using namespace whorl;
using Arguments = std::map<std::string, std::string>;

class NotePrinter final : public Observer {
 public:
  void note(std::string_view message) override { fmt::print(stderr, "note: {}\n", message); }
};

io::ReadOptions read_options(Arguments& arguments) {
  io::ReadOptions options{.id = arguments["id"],
                          .weights = arguments["weights"],
                          .drop_missing = arguments["missing"] == "drop",
                          .encoding = arguments["encoding"]};
  std::istringstream columns(arguments["columns"]);
  for (std::string name; std::getline(columns, name, ',');) options.columns.push_back(name);
  if (arguments.contains("header")) options.header = arguments["header"] == "yes";
  if (arguments.contains("delimiter")) options.delimiter = arguments["delimiter"].at(0);
  if (arguments.contains("decimal")) options.decimal = arguments["decimal"].at(0);
  return options;
}

void write(Context& context, const std::string& path, const io::NumericTable& table,
           const io::ReadOptions& options) {
  const auto values = table.view().visit([](auto view) { return Matrix<double>(view); });
  std::vector<io::Column> columns;
  if (!options.id.empty()) columns.push_back({{options.id}, &table.ids});
  columns.push_back({table.names, values.view()});
  if (!options.weights.empty()) columns.push_back({{options.weights}, table.weights});
  OutputFile file(context.cluster(), path);
  io::write_table(context, file, columns);
  OutputFile::commit(context.cluster(), {&file});
}

void copy(Cluster& cluster, const std::string& path, Arguments arguments) {
  NotePrinter printer;
  const std::size_t threads = std::stoul(arguments.try_emplace("threads", "2").first->second);
  Context context(cluster, {.threads = threads, .observer = &printer});
  const io::ReadOptions options = read_options(arguments);
  const auto start = std::chrono::steady_clock::now();
  const io::NumericTable table = io::read_table(context, path, options);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (arguments["to"] != "figures") return write(context, arguments["to"], table, options);
  fmt::print(R"({{"rows": {}, "bits": {}, "seconds": {:.3f}, "peak_bytes": {}}})"
             "\n",
             table.view().rows(), table.values.index() == 0 ? 32 : 64, seconds.count(),
             machine::peak_memory_bytes());
}
}  // namespace

int main(int argc, char** argv) {
  return run_program("copy_table", [&](Cluster& cluster) {
    if (argc < 2)
      throw UsageError("copy_table FILE [to=FILE|figures] [threads=N] [OPTION=VALUE]...");
    Arguments arguments;
    for (const std::string argument : std::span(argv + 2, argv + argc)) {
      arguments[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
    }
    copy(cluster, argv[1], arguments);
  });
}
