#include "cli/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <limits>
#include <map>

#include "cli/sql.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/threads.hpp"
#include "whorl/core/version.hpp"

namespace whorl::cli {
namespace {
/// CLI11 would read 010 as octal, and -1 as a huge unsigned number.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& names, Target& target, Number least,
                        Number most, const std::string& help) {
  const auto parse = [&target, names, least, most](const std::string& text) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    target = value;
    if (error == std::errc{} && stop == end && least <= value && value <= most) return;
    const std::string expected = std::is_integral_v<Number>
                                     ? fmt::format("a whole number from {} to {}", least, most)
                                     : fmt::format("a number from {} up", least);
    throw UsageError(
        fmt::format("{} takes {}, not '{}'", names.substr(0, names.find(',')), expected, text));
  };
  return command.add_option_function<std::string>(names, parse, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

std::string command_line(const Cluster& cluster, int argc, char** argv) {
  std::string line =
      cluster.size() > 1 ? fmt::format("mpirun -n {} whorl", cluster.size()) : "whorl";
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("-_.,/=:+@%", letter) != nullptr;
  };
  for (const std::string word : std::span(argv, argc).subspan(1)) {
    const bool needs_quotes = word.empty() || !std::ranges::all_of(word, is_plain);
    line += fmt::format(" {0}{1}{0}", needs_quotes ? "'" : "",
                        CLI::detail::find_and_replace(word, "'", R"('\'')"));
  }
  return line;
}

char parse_character(const std::string& option, const std::string& text) {
  const std::map<std::string, char> named{{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '},
                                          {"comma", ','}, {"semicolon", ';'}, {"point", '.'}};
  const auto found = named.find(CLI::detail::to_lower(text));
  if (found != named.end()) return found->second;
  if (text.size() == 1) return text.front();
  throw UsageError(fmt::format("{} takes one character, not '{}'", option, text));
}

using Actions = std::map<const CLI::App*, Command::Action>;

/// Only the commands among the `words` get their options, as the rest would slow every start.
void declare_all(CLI::App& app, const std::vector<Command>& commands, const std::string& line,
                 const std::vector<std::string>& words, Actions& actions) {
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App* const own =
        app.add_subcommand(command.name, command.description)->group(command.heading);
    if (std::ranges::count(words, command.name) == 0) continue;
    if (command.declare) {
      Options options(own, line);
      actions[own] = options.around(command.declare(options));
    } else {
      declare_all(*own, command.members, line, words, actions);
      own->footer(fmt::format("whorl {} COMMAND --help shows its options.", command.name));
    }
  }
}

/// `words` are those after the `group`.
void require_a_command(const CLI::App& app, const std::vector<Command>& commands,
                       const std::string& group, std::span<const std::string> words) {
  if (words.empty()) throw UsageError("no command was given\n\n" + app.help());
  if (words.front().starts_with('-')) return;
  const auto named = std::ranges::find(commands, words.front(), &Command::name);
  if (named == commands.end()) {
    throw UsageError(
        fmt::format("there is no command '{}'; {} --help lists them", words.front(), group));
  }
  if (named->declare) return;
  require_a_command(*app.get_subcommand(named->name), named->members, group + " " + named->name,
                    words.subspan(1));
}

// An unset shell variable must not pass for an option that was left out.
const char* not_empty(const std::string& given) { return given.empty() ? "is empty" : ""; }
}  // namespace

void Declared::required() { option_->required()->default_str(""); }

void Declared::needs(const std::string& other) { option_->needs(other); }

void Options::example(const std::string& text) { command_->footer("Examples:\n" + text); }

void Options::describe(const std::string& name, const std::string& help) {
  command_->get_option(name)->description(help);
}

void Options::group(const std::string& heading) { command_->option_defaults()->group(heading); }

Declared Options::text(const std::string& names, const std::string& placeholder, std::string& value,
                       const std::string& help) {
  return Declared(
      command_->add_option(names, value, help)->type_name(placeholder)->check(not_empty));
}

Declared Options::integer(const std::string& names, int& value, int least,
                          const std::string& help) {
  return Declared(
      add_number(*command_, names, value, least, std::numeric_limits<int>::max(), help));
}

Declared Options::count(const std::string& names, std::size_t& value, std::size_t least,
                        const std::string& help) {
  return Declared(add_number(*command_, names, value, least, std::size_t{1} << 53, help));
}

Declared Options::real(const std::string& names, double& value, double least,
                       const std::string& help) {
  return Declared(
      add_number(*command_, names, value, least, std::numeric_limits<double>::max(), help));
}

void Options::integer(const std::string& names, std::optional<int>& value, int least, int most,
                      const std::string& help) {
  add_number(*command_, names, value, least, most, help);
}

Declared Options::choice(const std::string& names, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help) {
  return Declared(command_->add_option(names, value, help)
                      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""))
                      ->type_name(CLI::detail::join(choices, "|")));
}

void Options::list(const std::string& names, const std::string& placeholder,
                   std::vector<std::string>& values, const std::string& help,
                   bool splits_at_commas) {
  command_->add_option(names, values, help)
      ->delimiter(splits_at_commas ? ',' : '\0')
      ->allow_extra_args(false)
      ->type_name(placeholder);
}

void Options::files(const std::string& names, std::vector<std::string>& paths,
                    const std::string& help) {
  command_->add_option(names, paths, help)->type_name("FILE")->check(not_empty);
}

void Options::size(const std::string& name, std::size_t& bytes, const std::string& help) {
  const auto parse = [&bytes, name](const std::string& text) {
    bytes = parse_memory_size(text, name);
  };
  command_->add_option_function<std::string>(name, parse, help)->type_name("SIZE");
}

Declared Options::flag(const std::string& names, bool& value, const std::string& help) {
  return Declared(command_->add_flag(names, value, help));
}

void Options::data(std::string& path, const std::string& name, const std::string& help,
                   bool is_optional) {
  query_ = std::make_shared<QueryInput>(QueryInput{name, &path, is_optional});
  text(name, "FILE", path, help);
  text("--query", "SQL", query_->text, "Read the result of a query in place of " + name);
}

Command::Action Options::around(Command::Action action) const {
  if (!query_) return action;
  return [query = query_, action = std::move(action)](Cluster& cluster) {
    query->run(cluster, action);
  };
}

void Options::table(io::ReadOptions& options, bool picks_columns) {
  group("Reading the table");
  if (!picks_columns) list("--columns", "A,B,C", options.columns, "Use these columns alone");
  text("--id", "COLUMN", options.id, "Carry this column into the result, as text");
  flag("--drop-missing", options.drop_missing, "Leave out rows with an empty or NaN cell");
  layout(options);
}

void Options::layout(io::ReadOptions& options) {
  const auto character = [&](const std::string& name, std::optional<char>& value,
                             const std::string& help) {
    const auto parse = [&value, name](const std::string& text) {
      value = parse_character(name, text);
    };
    command_->add_option_function<std::string>(name, parse, help)->type_name("CHAR");
  };
  command_
      ->add_option_function<std::string>(
          "--header", [&options](const std::string& answer) { options.header = answer == "yes"; },
          "Whether the first row names the columns (default: work it out)")
      ->transform(CLI::IsMember({"yes", "no"}, CLI::ignore_case).description(""))
      ->type_name("yes|no");
  character("--delimiter", options.delimiter, "Between cells, or 'tab' (default: work it out)");
  character("--decimal", options.decimal, "The decimal mark, . or , (default: work it out)");
  text("--encoding", "NAME", options.encoding, "Such as windows-1252 or utf-16 (default: UTF-8)");
}

void Options::corpus(io::CorpusOptions& options) {
  group("Reading documents");
  text("--text", "COLUMN", options.text_column,
       "The file is a table, and this column has the documents");
  flag("--pretokenized", options.is_pretokenized,
       "Split at white space, and keep every token as it is");
  text("--vocabulary", "FILE", options.vocabulary,
       "The words of docword or Matrix Market, one on each line");
}

void Options::common(CommonOptions& options, bool has_result) {
  if (query_) query_->common = &options;
  group("Common options");
  if (has_result) {
    text("-o,--output", "FILE", options.output,
         "The result; the extension picks the format (default: standard output)");
    size("--memory", options.memory_bytes,
         "Budget per rank, such as 2G (default: its share of the host's)");
    size("--gpu-memory", options.gpu_memory_bytes,
         "Budget per rank with --device cuda (default: 90% of what is free)");
  }
  add_number<std::size_t>(*command_, "-t,--threads", options.threads, 1, Threads::max_count,
                          "Per rank (default: its share of the cores)");
  add_number<std::uint64_t>(*command_, "--seed", options.seed, 0,
                            std::numeric_limits<std::uint64_t>::max(),
                            "For random choices (default 0)");
  choice("--device", options.device, {"auto", "cpu", "cuda"}, "Where to compute (default auto)");
  text("--summary", "FILE.json", options.summary, "Write the run's figures there");
  flag("-q,--quiet", options.quiet, "No progress, and no closing line");
}

void Options::model(CommonOptions& options) {
  text("--model", "FILE", options.model, "Save the model there, for whorl predict");
}

void Options::report(CommonOptions& options) {
  text("--report", "FILE.html", options.report, "Write a page of plots and tables there");
  options.command_line = command_line_;
}

void Options::checkpoint(CommonOptions& options) {
  text("--checkpoint", "DIR", options.checkpoint.folder,
       "Save progress there; the same command resumes from it");
  add_number(*command_, "--checkpoint-every", options.checkpoint.every_seconds, 0.0,
             std::numeric_limits<double>::max(), "Default 60; 0 saves after every step")
      ->type_name("SECONDS")
      ->needs("--checkpoint");
}

void Options::workers(CommonOptions& options, bool iterates) {
  group("Elastic workers");
  Declared queue = text("--queue", "URL", options.queue,
                        "Hand the work to the workers of redis://HOST:PORT, and wait");
  text("--store", "DIR_OR_URL", options.store, "Where they keep data").needs("--queue");
  queue.needs("--store");
  if (!iterates) return;
  add_number<std::size_t>(*command_, "--shards", options.shards, 1, 1024,
                          "The tasks of an iteration (default: up to 64, by its size)")
      ->needs("--queue");
}

void dispatch(Cluster& cluster, const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("Heavy analyses, fast, with the same bytes on any number of threads or ranks.",
               "whorl");
  app.set_version_flag("--version", fmt::format("whorl {}", version()));
  app.get_formatter()->column_width(30);
  std::vector<std::string> words(argv + 1, argv + argc);
  Actions actions;
  declare_all(app, commands, command_line(cluster, argc, argv), words, actions);
  app.footer("whorl COMMAND --help shows a command's options and examples.");

  require_a_command(app, commands, "whorl", words);
  if (const auto named = std::ranges::find(commands, words.front(), &Command::name);
      named != commands.end() && named->respell) {
    words = named->respell(std::span(words).subspan(1));
    words.insert(words.begin(), named->name);
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help_or_version) {
    if (cluster.is_root()) app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{} (see --help)", error.what()));
  }
  const CLI::App* chosen = &app;
  while (!actions.contains(chosen)) chosen = chosen->get_subcommands().front();
  actions.at(chosen)(cluster);
}
}  // namespace whorl::cli
