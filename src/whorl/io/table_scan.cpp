#include "whorl/io/table_scan.hpp"

#include "whorl/core/scratch_file.hpp"
#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
Descriptor copy_of(const Context& context, const std::string& path) try {
  const InputFile pipe(path, [&] { return context.is_asked_to_stop(); });
  Descriptor copy = make_scratch_file();
  std::vector<char> piece(std::size_t{1} << 20);
  for (std::size_t done = 0, bytes = piece.size(); bytes == piece.size(); done += bytes) {
    bytes = pipe.read(done, piece);
    write_scratch(copy, std::as_bytes(std::span(piece).first(bytes)));
    context.report({"copying", "bytes", static_cast<double>(done)});
  }
  return copy;
} catch (const InputError& error) {
  throw InputError(name_of(path) + ": " + error.what());
}
}  // namespace

TableScan::TableScan(Context& context, std::string path, ReadOptions options)
    : path_(std::move(path)), options_(std::move(options)), is_pipe_(InputFile::is_pipe(path_)) {
  Cluster& cluster = context.cluster();
  cluster.broadcast(is_pipe_);
  cluster.together([&] {
    if (is_pipe_ && cluster.is_root()) copy_ = copy_of(context, path_);
  });
  context.stop_if_asked();
}

std::string TableScan::name() const { return name_of(path_); }

void TableScan::read(Context& context, bool on_root_alone,
                     const std::function<void(Reading&)>& use) {
  const Request request{.options = options_, .is_repeat = std::exchange(was_opened_, true)};
  if (!on_root_alone) return read_in(context, context.cluster(), path_, name(), request, use);
  context.cluster().together([&] {
    if (!context.cluster().is_root()) return;
    Cluster alone;
    const std::string path = is_pipe_ ? path_of_descriptor(copy_.get()) : path_;
    read_in(context, alone, path, name(), request, use);
  });
}

Matrix<double> TableScan::head(Context& context, std::size_t rows) {
  Matrix<double> head;
  read(context, /*on_root_alone=*/true, [&](Reading& reading) {
    reading.read_head(rows).view().visit(
        [&](auto read) { head = Matrix<double>(read.slice(0, std::min(rows, read.rows()))); });
  });
  context.cluster().broadcast(head);
  return head;
}

// The ranks share out a text's lines, and can't know how many of the others' are blank.
bool TableScan::scan(Context& context, const Visit& visit, const Pause& pause) {
  std::size_t first = 0;
  std::size_t rows = 0;
  read(context, is_pipe_, [&](Reading& reading) {
    first = placement_ ? placement_->first : reading.guess_first_row();
    rows = reading.scan(first, visit, pause);
  });
  context.stop_if_asked();
  const auto found = context.cluster().place(rows);
  const bool was_right =
      context.cluster().allreduce(rows == 0 || first == found.first ? 1 : 0, Min{}) == 1;
  if (placement_ && (!was_right || placement_->total != found.total)) {
    throw InputError(name() + ": the file changed while it was being read");
  }
  placement_ = found;
  return was_right;
}
}  // namespace whorl::io
