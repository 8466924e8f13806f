#include "whorl/sql/execute/store.hpp"

#include <numeric>

#include "whorl/cluster/collectives.hpp"
#include "whorl/core/buffer.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t aligned(std::size_t bytes) { return round_up(bytes, alignof(Wide)); }

/// Parcels hold whole pieces, which know their places.
struct Concatenate {
  void operator()(Bytes& into, const Bytes& from) const {
    into.insert(into.end(), from.begin(), from.end());
  }
};

std::size_t long_bytes(const Vector& texts, const std::uint32_t* picked, std::size_t rows) {
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < rows; ++at) {
    const std::size_t row = picked != nullptr ? picked[at] : at;
    const Text& text = texts.cells<Text>()[row];
    bytes += text.is_long() && !texts.is_null(row) ? text.view().size() : 0;
  }
  return bytes;
}
}  // namespace

class Store::Arena {
 public:
  char* take(std::size_t bytes, const Memory& memory) {
    if (bytes > room_.size()) {
      // Blocks grow, as each one that is spilled keeps a file open.
      room_ = blocks_.emplace_back(std::max(bytes, aligned(taken_ / 2)), memory);
    }
    taken_ += bytes;
    return std::exchange(room_, room_.subspan(bytes)).data();
  }

 private:
  std::vector<Buffer<char>> blocks_;
  std::span<char> room_;
  std::size_t taken_ = 0;
};

Store::Store(Columns columns, Memory memory)
    : columns_(std::move(columns)), memory_(std::move(memory)), arena_(std::make_shared<Arena>()) {}

char* Store::make_room(Piece piece) {
  const std::scoped_lock lock(mutex_);
  piece.start = arena_->take(piece.bytes, memory_);
  return pieces_.emplace_back(piece).start;
}

void Store::add(std::size_t bin, std::size_t place, const Batch& batch) {
  add(bin, place, batch, nullptr, batch.rows);
  memory_.relax();
}

void Store::add(std::size_t bin, std::size_t place, const Batch& batch, const std::uint32_t* picked,
                std::size_t rows) {
  if (rows == 0) return;
  std::size_t cell_bytes = aligned(columns_.size() + 1);
  std::size_t text_bytes = 0;
  for (const Vector& column : batch.columns) {
    cell_bytes += aligned(rows * column.type.width()) + (column.nulls ? aligned(rows) : 0);
    if (column.type.is_text()) text_bytes += long_bytes(column, picked, rows);
  }
  char* marks = make_room({bin, place, rows, aligned(cell_bytes + text_bytes), text_bytes});
  char* cells = marks + aligned(columns_.size() + 1);
  char* letters = marks + cell_bytes;
  const auto copy = [&](const void* from, std::size_t width) {
    picked != nullptr ? gather_cells(from, {picked, rows}, width, cells)
                      : void(std::memcpy(cells, from, rows * width));
    return std::exchange(cells, cells + aligned(rows * width));
  };
  for (const Vector& column : batch.columns) {
    void* const values = copy(column.values.get(), column.type.width());
    *marks++ = column.nulls ? 1 : 0;
    const char* const nulls = column.nulls ? copy(column.nulls.get(), 1) : nullptr;
    for (std::size_t row = 0; column.type.is_text() && row < rows; ++row) {
      Text& text = static_cast<Text*>(values)[row];
      if (nulls != nullptr && nulls[row] != 0) text = {};
      if (!text.is_long()) continue;
      const std::size_t size = text.view().copy(letters, Text::most_bytes);
      text = Text({std::exchange(letters, letters + size), size});
    }
  }
}

void Store::split(std::size_t place, const Batch& batch, std::span<const std::uint32_t> bins,
                  std::size_t count) {
  Picks ends(count + 1);
  for (const std::uint32_t bin : bins) ++ends[bin + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Picks rows(bins.size());
  for (std::uint32_t row = 0; row < bins.size(); ++row) rows[ends[bins[row]]++] = row;
  for (std::size_t bin = 0, first = 0; bin < count; first = ends[bin++])
    add(bin, place, batch, rows.data() + first, ends[bin] - first);
  memory_.relax();
}

Batch Store::batch_of(const Piece& piece) const {
  Batch batch{piece.rows, std::vector<Vector>(columns_.size())};
  char* cells = piece.start + aligned(columns_.size() + 1);
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    Vector& column = batch.columns[at];
    column.type = columns_[at].type;
    column.size = piece.rows;
    column.values = {arena_,
                     std::exchange(cells, cells + aligned(piece.rows * column.type.width()))};
    if (piece.start[at] != 0)
      column.nulls = {arena_,
                      reinterpret_cast<Flag*>(std::exchange(cells, cells + aligned(piece.rows)))};
    if (column.type.is_text()) column.heap = arena_;
  }
  return batch;
}

void Store::sort_pieces() {
  std::ranges::stable_sort(pieces_, {},
                           [](const Piece& piece) { return std::pair(piece.bin, piece.place); });
}

void Store::settle(Cluster& cluster) {
  sort_pieces();
  std::size_t row_bytes = 0;
  for (const Column& one : columns_) row_bytes += one.type.width();
  std::vector<Bin> own;
  for (const Piece& piece : pieces_) {
    if (own.empty() || own.back().number != piece.bin) own.push_back({piece.bin, cluster.rank()});
    own.back().rows += piece.rows;
    own.back().bytes += piece.rows * row_bytes + piece.text_bytes;
  }
  bins_ = cluster.size() == 1 ? std::move(own) : cluster.concatenate(own);
  std::ranges::sort(bins_, {}, &Bin::number);
}

void Store::regroup(Cluster& cluster, std::size_t ranks) {
  if (cluster.size() > 1) {
    const auto leaves = [&](const Piece& piece) { return piece.bin % ranks != cluster.rank(); };
    std::vector<Piece> leaving;
    std::ranges::copy_if(pieces_, std::back_inserter(leaving), leaves);
    std::erase_if(pieces_, leaves);
    send(cluster, leaving, ranks);
  }
  settle(cluster);
}

void Store::broadcast(Cluster& cluster) {
  if (cluster.size() == 1) return;
  send(cluster, std::vector(pieces_), 0);
  sort_pieces();
}

// With no ranks to choose among, a piece goes to all.
void Store::send(Cluster& cluster, const std::vector<Piece>& leaving, std::size_t ranks) {
  const std::size_t round_bytes = (std::size_t{8} << 20) / cluster.size();
  for (std::size_t next = 0; cluster.allreduce(leaving.size() - next, Max{}) > 0;) {
    whorl::Table<Bytes, Concatenate> parcels;
    for (std::size_t bytes = 0; next < leaving.size() && bytes < round_bytes;
         bytes += leaving[next++].bytes) {
      const Piece& piece = leaving[next];
      append(piece, parcels.partitions()[ranks == 0 ? cluster.rank() : piece.bin % ranks]);
    }
    ranks == 0 ? whorl::allgather(cluster, parcels) : whorl::regroup(cluster, parcels);
    if (ranks == 0) parcels.partitions().erase(cluster.rank());
    cluster.together([&] {
      for (const auto& parcel : parcels.partitions()) receive(parcel.second);
    });
    memory_.relax();
  }
}

void Store::append(const Piece& piece, Bytes& parcel) {
  for (const auto part : {std::as_bytes(std::span(&piece, 1)),
                          std::as_bytes(std::span<const char>(piece.start, piece.bytes))})
    parcel.insert(parcel.end(), part.begin(), part.end());
}

Bytes Store::pack(std::size_t& next, std::size_t bytes) const {
  Bytes parcel;
  while (next < pieces_.size() && parcel.size() < bytes) append(pieces_[next++], parcel);
  memory_.relax();
  return parcel;
}

void Store::receive(std::span<const std::byte> parcel, std::size_t part, std::size_t parts) {
  while (!parcel.empty()) {
    ByteReader reader(parcel);
    const auto sent = reader.read<Piece>();
    if (sent.bytes > parcel.size() - sizeof sent) throw Error("a parcel of rows is cut short");
    parcel = parcel.subspan(sizeof sent + sent.bytes);
    if (sent.place % parts != part) continue;
    char* const start = make_room(sent);
    reader.fill(std::as_writable_bytes(std::span(start, sent.bytes)));
    for (const Vector& column : batch_of(pieces_.back()).columns) {
      for (Text& text : std::span(column.cells<Text>(), column.type.is_text() ? sent.rows : 0)) {
        if (text.is_long())
          text = Text({start + (text.view().data() - sent.start), text.view().size()});
      }
    }
  }
}

std::size_t Store::own_rows() const {
  return std::transform_reduce(pieces_.begin(), pieces_.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&Piece::rows));
}

std::size_t Store::rows() const {
  return std::transform_reduce(bins_.begin(), bins_.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&Bin::rows));
}

std::size_t Store::bytes() const {
  return std::transform_reduce(bins_.begin(), bins_.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&Bin::bytes));
}

std::span<const Store::Piece> Store::pieces_of(Range bins) const {
  return {std::ranges::lower_bound(pieces_, bins.begin, {}, &Piece::bin),
          std::ranges::lower_bound(pieces_, bins.end, {}, &Piece::bin)};
}

bool Store::read(std::size_t bin, const Emit& emit) const {
  return std::ranges::all_of(pieces_of({bin, bin + 1}), [&](const Piece& piece) {
    memory_.relax();
    return emit_all(batch_of(piece), emit);
  });
}

Batch Store::whole(Range bins) const {
  const auto pieces = pieces_of(bins);
  if (pieces.size() == 1) return batch_of(pieces[0]);
  Batch all;
  std::vector<bool> has_nulls(columns_.size());
  for (const Piece& piece : pieces) {
    all.rows += piece.rows;
    for (std::size_t at = 0; at < columns_.size(); ++at)
      has_nulls[at] = has_nulls[at] || piece.start[at] != 0;
    memory_.relax();
  }
  if (all.rows > INT32_MAX)
    throw InputError("more than 2^31 rows are in one partition of a window or a join");
  for (std::size_t at = 0; at < columns_.size(); ++at)
    all.columns.emplace_back(large_vector(columns_[at].type, all.rows, has_nulls[at], memory_))
        .heap = arena_;
  std::size_t first = 0;
  for (const Piece& piece : pieces) {
    const Batch part = batch_of(piece);
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const Vector& from = part.columns[at];
      const std::size_t width = from.type.width();
      std::memcpy(all.columns[at].cells<char>() + first * width, from.values.get(),
                  part.rows * width);
      if (from.nulls) std::memcpy(all.columns[at].nulls.get() + first, from.nulls.get(), part.rows);
    }
    first += part.rows;
    memory_.relax();
  }
  return all;
}

Source by_bin(const std::vector<Store::Bin>& bins,
              std::function<void(std::size_t, const Emit&)> run) {
  Source source;
  std::vector<std::size_t> numbers;
  for (const Store::Bin& bin : bins) {
    source.owners.push_back(bin.owner);
    numbers.push_back(bin.number);
  }
  source.run = [numbers = std::move(numbers), run = std::move(run)](
                   std::size_t morsel, const Emit& emit) { run(numbers[morsel], emit); };
  return source;
}

Flow flow_of(const StorePointer& store) {
  return {store->columns(), {by_bin(store->bins(), [store](std::size_t bin, const Emit& emit) {
            store->read(bin, emit);
          })}};
}
}  // namespace whorl::sql
