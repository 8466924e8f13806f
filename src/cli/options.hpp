#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "whorl/cluster/cluster.hpp"
#include "whorl/io/corpus_files.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace whorl::cli {
struct QueryInput;

/// The options that every command takes.
struct CommonOptions {
  std::string output;
  std::string summary;
  std::string model;
  std::string report;
  CheckpointOptions checkpoint;
  std::string command_line;  ///< Quoted for a shell.
  std::string queue;
  std::string store;
  std::size_t shards = 0;
  std::string device = "auto";
  std::size_t threads = 0;
  std::size_t memory_bytes = 0;
  std::size_t gpu_memory_bytes = 0;
  std::uint64_t seed = 0;
  bool quiet = false;
};

/// An option that has been declared, for saying more about it.
class Declared {
 public:
  explicit Declared(CLI::Option* option) : option_(option) {}
  void required();
  /// It is refused without that one, which is declared already.
  void needs(const std::string& other);

 private:
  CLI::Option* option_;
};

/// Declares one command's options. It keeps CLI11, which is slow to compile, out of their files.
class Options {
 public:
  Options(CLI::App* command, std::string command_line)
      : command_(command), command_line_(std::move(command_line)) {}

  void example(const std::string& text);
  /// Replaces the help of an option that is declared already.
  void describe(const std::string& name, const std::string& help);
  /// The heading in --help of the options that are declared next.
  void group(const std::string& heading);

  /// A name without a leading dash is a positional argument.
  Declared text(const std::string& names, const std::string& placeholder, std::string& value,
                const std::string& help);
  Declared integer(const std::string& names, int& value, int least, const std::string& help);
  Declared count(const std::string& names, std::size_t& value, std::size_t least,
                 const std::string& help);
  Declared real(const std::string& names, double& value, double least, const std::string& help);
  void integer(const std::string& names, std::optional<int>& value, int least, int most,
               const std::string& help);
  Declared choice(const std::string& names, std::string& value,
                  const std::vector<std::string>& choices, const std::string& help);
  /// It may be given several times.
  void list(const std::string& names, const std::string& placeholder,
            std::vector<std::string>& values, const std::string& help,
            bool splits_at_commas = true);
  /// One or more in a row.
  void files(const std::string& names, std::vector<std::string>& paths, const std::string& help);
  /// Such as 2G.
  void size(const std::string& name, std::size_t& bytes, const std::string& help);
  Declared flag(const std::string& names, bool& value, const std::string& help);

  /// The table to analyse, and --query for its place.
  void data(std::string& path, const std::string& name = "DATA",
            const std::string& help = "CSV, TSV, Parquet, Arrow or .npy; - is standard input",
            bool is_optional = false);
  /// --id, --header and the like. Unless the command `picks_columns`, also --columns.
  void table(io::ReadOptions& options, bool picks_columns = false);
  /// Of those, the ones that say how text is laid out.
  void layout(io::ReadOptions& options);
  /// How documents are found and split.
  void corpus(io::CorpusOptions& options);
  /// --threads, --quiet, --seed, --summary and --device. With `has_result`, --output and the
  /// budgets.
  void common(CommonOptions& options, bool has_result = true);
  /// Common options that not every command can honour.
  void model(CommonOptions& options);
  void report(CommonOptions& options);
  void checkpoint(CommonOptions& options);
  /// --queue and --store, and for a command that `iterates`, --shards.
  void workers(CommonOptions& options, bool iterates);

  /// The action, with what these options must do before it.
  [[nodiscard]] std::function<void(Cluster&)> around(std::function<void(Cluster&)> action) const;

 private:
  CLI::App* command_;
  std::shared_ptr<QueryInput> query_;
  std::string command_line_;
};

/// A command's `declare` binds its options, and returns what runs once they are parsed.
struct Command {
  using Action = std::function<void(Cluster&)>;
  std::string name;
  std::string description;
  std::function<Action(Options&)> declare;
  /// If it takes another program's spellings: turns the words after its name into its own.
  std::function<std::vector<std::string>(std::span<const std::string>)> respell = nullptr;
  /// A group has these, and no `declare`.
  std::vector<Command> members = {};
  std::string heading = "Commands";  ///< In --help.
};

/// Parses the command line and runs the command that it names. Throws UsageError.
void dispatch(Cluster& cluster, const std::vector<Command>& commands, int argc, char** argv);
}  // namespace whorl::cli
