#include "cli/sql.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/query.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::cli {
namespace {
/// Spelled so that no reader takes the file for a pipe, which only the root would read.
constexpr std::string_view result_folder = "/proc/self/./fd/";

struct Arguments {
  std::string text;
  std::string file;
  std::vector<std::string> tables;
  std::string placement = "cost";
  bool explains = false;
  bool analyzes = false;
  io::ReadOptions layout;
  CommonOptions common;
};

std::map<std::string, io::QueryTable> tables_of(const std::vector<std::string>& entries) {
  std::map<std::string, io::QueryTable> tables;
  for (const std::string& entry : entries) {
    const std::size_t sign = entry.find('=');
    if (sign == 0 || sign >= entry.size() - 1 || entry.empty())
      throw UsageError(fmt::format("--table takes NAME=FILE, not '{}'", entry));
    if (!tables.emplace(entry.substr(0, sign), entry.substr(sign + 1)).second)
      throw UsageError(fmt::format("--table names {} twice", entry.substr(0, sign)));
  }
  return tables;
}

std::string text_of(Cluster& cluster, const std::string& path) {
  std::string text;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    naming(path, [&] {
      const io::InputFile file(path);
      // Past its limit, the parser refuses it.
      text.resize(std::min<std::size_t>(file.is_seekable() ? file.size() : SIZE_MAX, 17 << 20));
      text.resize(file.read(0, text));
    });
  });
  cluster.broadcast(text);
  return text;
}

Figures devices_of(const io::Query& query) {
  Figures figures;
  for (std::size_t at = 0; const auto& [step, device] : query.devices()) {
    figures.emplace_back(fmt::format("operators/{}/step", at), step);
    figures.emplace_back(fmt::format("operators/{}/device", at++), device);
  }
  return figures;
}

void run_sql(Cluster& cluster, const Arguments& arguments) {
  if (arguments.text.empty() == arguments.file.empty())
    throw UsageError("give either a query or -f FILE (see --help)");
  if (arguments.placement == "gpu" && arguments.common.device != "cuda")
    throw UsageError("--placement gpu needs --device cuda");
  const auto tables = tables_of(arguments.tables);
  const bool shows_plan = arguments.explains || arguments.analyzes;
  if (shows_plan && !arguments.common.checkpoint.folder.empty())
    throw UsageError("--checkpoint is for a query's result, and not for its plan");
  Run run(cluster, arguments.common);
  OutputFile& output = shows_plan ? run.open("plan", arguments.common.output)
                                  : run.open_table("result", arguments.common.output);
  run.protect(arguments.file);
  io::Query query(run.context(),
                  arguments.file.empty() ? arguments.text : text_of(cluster, arguments.file),
                  tables, arguments.layout);
  for (const std::string& file : query.files()) run.protect(file);
  if (arguments.placement == "gpu") query.use_gpu_for_all();
  run.start_computing();
  if (shows_plan) {
    // Steps are placed as they start, when the sizes of their joins' tables are known.
    const bool must_run = arguments.analyzes || run.context().gpu() != nullptr;
    const std::string plan = must_run ? query.analyze() : query.explain();
    run.start_writing();
    cluster.together([&] { output.write(plan); });
    return run.finish(devices_of(query), "");
  }
  const std::size_t rows = query.write(output);
  run.start_writing();
  Figures figures = devices_of(query);
  figures.emplace_back("rows", whole(rows));
  figures.emplace_back("spilled",
                       cluster.allreduce(run.context().memory().has_spilled() ? 1 : 0, Max{}) == 1);
  run.finish(figures, counted(rows, "row"));
}

/// A nameless Parquet file, of which each rank has a copy.
Descriptor result_of(Cluster& cluster, const std::string& text, const CommonOptions& common) {
  Run run(cluster,
          {.threads = common.threads, .memory_bytes = common.memory_bytes, .quiet = common.quiet});
  const io::Query query(run.context(), text);
  Descriptor scratch;
  cluster.together([&] {
    for (const std::string& file : query.files()) {
      for (const std::string& output :
           {common.output, common.summary, common.model, common.report}) {
        if (are_one_file(file, output))
          throw UsageError(fmt::format("{} is the input, and can't be an output too", output));
      }
    }
    scratch = make_scratch_file();
  });
  const std::string path = path_of_descriptor(scratch.get());
  OutputFile output(cluster, path);
  query.write_parquet(output);
  OutputFile::commit(cluster, {&output});
  if (cluster.size() == 1) return scratch;
  const io::InputFile written(path);
  std::string piece(std::size_t{1} << 20, '\0');
  for (std::size_t done = 0; !piece.empty(); done += piece.size()) {
    if (cluster.is_root()) piece.resize(written.read(done, piece));
    cluster.broadcast(piece);
    cluster.together([&] {
      if (!cluster.is_root()) write_scratch(scratch, std::as_bytes(std::span(piece)));
    });
  }
  return scratch;
}
}  // namespace

bool is_query_result(std::string_view path) { return path.starts_with(result_folder); }

void QueryInput::run(Cluster& cluster, const Command::Action& command) const {
  if (path->empty() == text.empty() && !(is_optional && text.empty()))
    throw UsageError(text.empty() ? argument + " is required (see --help)"
                                  : "--query takes the place of " + argument);
  if (text.empty()) return command(cluster);
  const Descriptor result = result_of(cluster, text, *common);
  *path = fmt::format("{}{}", result_folder, result.get());
  try {
    command(cluster);
  } catch (const InputError& error) {
    std::string message = error.what();
    if (const std::size_t at = message.find(*path); at != std::string::npos)
      message.replace(at, path->size(), Run::title_of(*path));
    throw InputError(message);
  }
}

std::vector<std::string> shield_comment(std::span<const std::string> words) {
  std::vector<std::string> shielded(words.begin(), words.end());
  for (std::string& word : shielded) {
    if (word.starts_with("--") && word.find('\n') != std::string::npos)
      word.insert(word.begin(), ' ');
  }
  return shielded;
}

Command::Action declare_sql(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.text("QUERY", "SQL", arguments->text,
               "One SELECT. A file's name in single quotes is a table");
  options.text("-f,--file", "FILE", arguments->file,
               "Read the query from there; - is standard input");
  options.list("--table", "NAME=FILE", arguments->tables,
               "Name a file, or a pattern such as 'runs/*.parquet'", false);
  options.flag("--explain", arguments->explains,
               "Show the plan and its estimates; with --device cuda, as --analyze");
  options.flag("--analyze", arguments->analyzes, "Run it, and show the plan with rows and times");
  options.choice("--placement", arguments->placement, {"cost", "gpu"},
                 "With --device cuda: by the cost model (default), or all that can on the GPU");
  options.group("Reading text tables");
  options.layout(arguments->layout);
  options.common(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl sql \"select site, avg(depth) from 'runs/*.csv' group by site order by site\"\n"
      "  whorl sql -f rare.sql --table calls=cohort.vcf.gz --table genes=genes.tsv -o "
      "rare.parquet");
  return [arguments](Cluster& cluster) { run_sql(cluster, *arguments); };
}
}  // namespace whorl::cli
