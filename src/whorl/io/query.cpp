#include "whorl/io/query.hpp"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/query/arrow_functions.hpp"
#include "whorl/io/query/arrow_vectors.hpp"
#include "whorl/io/query/result_writer.hpp"
#include "whorl/io/query/tables.hpp"
#include "whorl/sql/bind/binder.hpp"
#include "whorl/sql/query.hpp"

namespace whorl::io {
namespace {
std::string describe(const ReadOptions& layout) {
  const auto word = [](const auto& given) { return given ? fmt::format("'{}'", *given) : "found"; };
  return fmt::format("(header {}, delimiter {}, decimal {}, encoding '{}')", word(layout.header),
                     word(layout.delimiter), word(layout.decimal), layout.encoding);
}
}  // namespace

struct Query::State {
  State(Context& its_context, std::string text, std::map<std::string, QueryTable> its_tables,
        const ReadOptions& layout)
      : context(its_context),
        facts{{"the analysis", "sql"},
              {"the checksum of the query", fmt::format("{:016x}", hash_of(to_bytes(text)))},
              {"the layout of text", describe(layout)}},
        named(std::move(its_tables)),
        opener(context, layout),
        query(
            std::move(text),
            [this](const std::string& name, bool is_path) {
              return is_path ? opener.open(name) : find(name);
            },
            arrow_function) {}

  sql::TablePointer find(const std::string& word) {
    auto found = named.find(word);
    if (found == named.end()) {
      const auto is_meant = [&](const auto& entry) { return sql::is_loosely(word, entry.first); };
      if (std::ranges::count_if(named, is_meant) > 1)
        throw InputError(fmt::format(R"(table reference "{}" is ambiguous)", word));
      found = std::ranges::find_if(named, is_meant);
    }
    if (found == named.end()) return nullptr;
    if (const auto* path = std::get_if<std::string>(&found->second)) return opener.open(*path);
    sql::TablePointer& table = streams[found->first];
    if (!table)
      context.cluster().together([&] {
        table = stream_table(found->first, std::get<ArrowArrayStream*>(found->second),
                             context.checkpoint().is_on() ? &of_streams : nullptr);
      });
    return table;
  }

  std::size_t write(OutputFile& file, std::optional<FileFormat> format) {
    std::optional<ResultWriter> writer;
    context.cluster().together([&] {
      if (context.cluster().is_root()) writer.emplace(context, file, format, query.fields());
    });
    const std::size_t rows =
        run([&](const sql::Batch& batch) { return writer && writer->add(batch); }).rows;
    context.cluster().together([&] {
      if (writer) writer->finish();
    });
    return rows;
  }

  const sql::Query::Outcome& run(const std::function<bool(const sql::Batch&)>& take,
                                 bool is_for_all = false) {
    if (take && context.checkpoint().is_on()) {
      facts["the checksum of the files"] = opener.checksum();
      facts["the checksum of the frames"] = fmt::format("{:016x}", of_streams.value());
      context.checkpoint().identify(facts, true);
    }
    return outcome = query.run(context, take, {gpu, is_for_all, !take});
  }

  Hasher of_streams;
  Context& context;
  Checkpoint::Facts facts;
  sql::GpuOptions gpu;
  sql::Query::Outcome outcome;
  std::map<std::string, QueryTable> named;
  std::map<std::string, sql::TablePointer> streams;
  TableOpener opener;
  sql::Query query;
};

Query::Query(Context& context, std::string text, const std::map<std::string, QueryTable>& tables,
             const ReadOptions& layout)
    : state_(std::make_unique<State>(context, std::move(text), tables, layout)) {}
Query::~Query() = default;

const std::vector<std::string>& Query::files() const { return state_->opener.files(); }
std::size_t Query::write(OutputFile& file) const { return state_->write(file, std::nullopt); }
std::size_t Query::write_parquet(OutputFile& file) const {
  return state_->write(file, FileFormat{Format::parquet});
}
std::string Query::explain() const { return state_->query.explain(); }
std::string Query::analyze() const { return state_->run(nullptr).plan; }
void Query::use_gpu_for_all() { state_->gpu.takes_all = true; }

std::vector<std::pair<std::string, std::string>> Query::devices() const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const auto& [name, actual] : state_->outcome.steps) all.emplace_back(name, actual.device());
  return all;
}

void Query::to_arrow(ArrowArrayStream* stream) const {
  const auto schema = arrow_schema(state_->query.fields(), true);
  arrow::RecordBatchVector batches;
  sql::Slabs slabs(1 << 16, slab_text_bytes, [&](const sql::Batch& rows) {
    batches.push_back(to_record_batch(rows, schema));
  });
  state_->run([&](const sql::Batch& batch) { return slabs.add(batch), true; }, true);
  slabs.flush();
  check<Error>(arrow::ExportRecordBatchReader(
      checked<Error>(arrow::RecordBatchReader::Make(batches, schema)), stream));
}
}  // namespace whorl::io
