#include "whorl/io/read/reading.hpp"

#include <fmt/format.h>

#include <atomic>

#include "whorl/precision/exact_sum.hpp"

namespace whorl::io {
namespace {
std::unique_ptr<RowSource> open_source(const InputFile& file, const std::string& path,
                                       const Request& request, const Context& context) {
  if (file.signature().empty()) throw InputError("no rows: the file is empty");
  // The contents know best, but a binary format's name explains a file that lacks its signature.
  FileFormat format = format_of_signature(file.signature());
  if (const auto named = format_of_name(path); named && format.is_text()) format = *named;
  if (format.is_text()) return open_text(file, request);
  if (!file.is_seekable()) {
    throw InputError("only text can come through a pipe; give this table as a file");
  }
  if (format.format == Format::npy) return open_npy(file, request);
  return open_arrow(file, request, format.format, context);
}

std::size_t count_rows(Cluster& cluster, const Request& request, std::size_t own_rows,
                       std::size_t own_dropped_rows) {
  const std::size_t total = cluster.allreduce(own_rows, Sum{});
  const std::size_t dropped = cluster.allreduce(own_dropped_rows, Sum{});
  if (total == 0 && !request.may_be_empty)
    throw InputError(dropped == 0 ? "no rows" : "no rows are left: each has a missing value");
  if (dropped > 0) {
    request.note(fmt::format("left out {} with missing values, and kept {}",
                             counted(dropped, "row"), total));
  }
  return total;
}

// Spreadsheets often end in a row of totals, which would pass for an outlier.
void note_a_total_row(Cluster& cluster, const Request& request, const NumericTable& table) {
  constexpr std::size_t rows_in_a_sheet = std::size_t{1} << 20;
  if (table.total_rows < 4 || table.total_rows > rows_in_a_sheet) return;
  const std::size_t last = table.total_rows - 1 - cluster.place(table.view().rows()).first;
  bool all_zero = true;
  for (std::size_t column = 0; column < table.names.size(); ++column) {
    std::array<ExactSum, 2> sums;  // The other rows, and the last one.
    table.view().visit([&](auto rows) {
      for (std::size_t row = 0; row < rows.rows(); ++row)
        sums[row == last] += rows.row(row)[column];
    });
    cluster.allreduce_each(std::span<ExactSum>(sums), Sum{});
    if (std::abs(sums[0].value() - sums[1].value()) > 1e-4 * std::abs(sums[1].value())) return;
    all_zero &= sums[1].value() == 0;
  }
  if (!all_zero)
    request.note(
        "the last row is the sum of the others, but was read as data; delete it if it is a total");
}

void check_marks(const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw UsageError("--decimal must be . or ,");
  }
  const char delimiter = options.delimiter.value_or(',');
  const bool is_taken = std::string_view("\"\r\n0123456789").find(delimiter) != std::string::npos;
  if (delimiter < 1 || delimiter > '~' || is_taken) {
    throw UsageError("--delimiter must be an ASCII character, and no digit, quote or line break");
  }
}

}  // namespace

Reading::Reading(Context& context, Cluster& cluster, const Request& request,
                 const std::function<std::unique_ptr<RowSource>()>& open)
    : context_(context), cluster_(cluster), request_(request) {
  Selection selection;
  cluster.together([&] {
    source_ = open();
    selection = select_columns(source_->schema(), request);
  });
  for (std::size_t at = 0; !request.roles.empty() && at < selection.labels.size(); ++at)
    names_.push_back(source_->schema().columns[selection.labels[at]].name);
  for (const std::size_t column : selection.features)
    names_.push_back(source_->schema().columns[column].name);
  expected_rows_ = source_->start(cluster, selection);
}

NumericTable Reading::read_all() {
  NumericTable table{.names = names_, .named = source_->schema().named};
  RowCollector rows(names_.size(), expected_rows_, context_.memory());
  cluster_.together([&] {
    if (source_->load_whole(context_, table)) return;
    while (add_batches(rows, 128) && !context_.is_asked_to_stop()) report("reading", rows.rows());
    rows.move_into(table);
  });
  table.total_rows = count_rows(cluster_, request_, table.view().rows(), rows.dropped_rows());
  table.has_dropped_rows = cluster_.allreduce(rows.dropped_rows(), Max{}) > 0;
  if (source_->is_text() && !request_.options.may_label_rows &&
      cluster_.allreduce(context_.memory().has_spilled() ? 1 : 0, Max{}) == 0) {
    note_a_total_row(cluster_, request_, table);
  }
  return table;
}

NumericTable Reading::read_head(std::size_t rows) {
  NumericTable table{.names = names_, .named = source_->schema().named};
  RowCollector head(names_.size(), 0, context_.memory());
  cluster_.together([&] {
    for (bool goes_on = true; goes_on && head.rows() < rows;) {
      goes_on = for_each_batch(context_, *source_, 1, std::bind_front(&RowCollector::add, &head));
    }
  });
  table.total_rows = count_rows(cluster_, request_, head.rows(), head.dropped_rows());
  head.move_into(table);
  return table;
}

std::size_t Reading::stream(const TakeRows& take) {
  const std::size_t first = guess_first_row();
  std::size_t taken = 0;
  std::size_t dropped = 0;
  const std::size_t batches_per_thread = std::clamp<std::size_t>(
      context_.memory().budget_bytes() / context_.threads().count() >> 24, 1, 8);
  // A GPU needs many rows at once to be worth sending it the model.
  const std::size_t least_values =
      context_.gpu() == nullptr
          ? 0
          : std::min<std::size_t>(1 << 25, context_.memory().budget_bytes() / 64);
  cluster_.together([&] {
    for (bool goes_on = true; goes_on && !context_.is_asked_to_stop();) {
      NumericTable table{.names = names_, .named = source_->schema().named};
      RowCollector rows(names_.size(), 0, context_.memory());
      do {
        goes_on = add_batches(rows, batches_per_thread);
      } while (goes_on && rows.rows() * names_.size() < least_values &&
               !context_.is_asked_to_stop());
      rows.move_into(table);
      if (rows.rows() > 0 && !take(table, first + taken + dropped)) goes_on = false;
      taken += rows.rows();
      dropped += rows.dropped_rows();
      report("working", taken);
    }
  });
  return count_rows(cluster_, request_, taken, dropped);
}

std::size_t Reading::scan(std::size_t first_row, const RowScan::Visit& visit,
                          const RowScan::Pause& pause) {
  const std::size_t threads = context_.threads().count();
  const std::size_t wave =
      threads * std::clamp<std::size_t>(context_.memory().budget_bytes() / threads >> 22, 1, 32);
  std::size_t rows = 0;
  const auto consume = [&](RowBatch& batch, const TakeTurn& take_turn) {
    std::optional<std::size_t> before;
    take_turn([&] { before = std::exchange(rows, rows + batch.rows); });
    if (!before || batch.rows == 0) return;
    visit({first_row + *before,
           {batch.values.data(), batch.rows, batch.width},
           batch.ids,
           batch.thread});
  };
  cluster_.together([&] {
    for (bool goes_on = true; goes_on && !context_.is_asked_to_stop();) {
      goes_on = for_each_batch(context_, *source_, wave, consume);
      pause(expected_rows_ == 0 ? 0
                                : static_cast<double>(rows) / static_cast<double>(expected_rows_));
    }
  });
  return rows;
}

std::size_t Reading::consume_all(const Consume& consume) {
  std::atomic<std::size_t> rows = 0;
  std::atomic<std::size_t> dropped = 0;
  const auto count = [&](RowBatch& batch, const TakeTurn& take_turn) {
    rows += batch.rows;
    dropped += batch.dropped_rows;
    consume(batch, take_turn);
  };
  cluster_.together([&] {
    while (for_each_batch(context_, *source_, 128 * context_.threads().count(), count) &&
           !context_.is_asked_to_stop())
      report("reading", rows);
  });
  return count_rows(cluster_, request_, rows, dropped);
}

bool Reading::add_batches(RowCollector& rows, std::size_t per_thread) {
  return for_each_batch(context_, *source_, per_thread * context_.threads().count(),
                        std::bind_front(&RowCollector::add, &rows));
}

void Reading::report(std::string_view phase, std::size_t rows) const {
  context_.report({phase, "rows", static_cast<double>(rows), static_cast<double>(expected_rows_)});
}

bool use_file(Context& context, const std::string& path, const Request& request,
              const std::function<void(Reading&)>& use) {
  Cluster& cluster = context.cluster();
  bool root_only = cluster.size() > 1 && InputFile::is_pipe(path);
  cluster.broadcast(root_only);
  try {
    if (root_only) {
      Cluster alone;
      cluster.together([&] {
        if (cluster.is_root()) read_in(context, alone, path, name_of(path), request, use);
      });
    } else {
      read_in(context, cluster, path, name_of(path), request, use);
    }
  } catch (const InputError&) {
    context.stop_if_asked();  // A stop cuts a pipe short.
    throw;
  }
  context.stop_if_asked();
  return root_only;
}

void read_in(Context& context, Cluster& readers, const std::string& path, const std::string& name,
             Request request, const std::function<void(Reading&)>& use) {
  check_marks(request.options);
  request.note = [&](const std::string& text) {
    if (!request.is_repeat) context.observer().note(name + ": " + text);
  };
  try {
    std::optional<InputFile> file;
    std::string mark;
    readers.together([&] {
      const InputFile& opened = file.emplace(path, [&] { return context.is_asked_to_stop(); });
      mark = fmt::format("{} {}", opened.size(), opened.signature());
    });
    if (std::ranges::count(readers.allgather(mark), mark) != static_cast<int>(readers.size())) {
      throw InputError("the ranks find different files under this name, but must share one");
    }
    Reading reading(context, readers, request,
                    [&] { return open_source(*file, path, request, context); });
    use(reading);
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  }
}
}  // namespace whorl::io
