#include "whorl/cluster/cluster.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "whorl/core/error.hpp"
#include "whorl/core/range.hpp"

namespace whorl {
namespace {
constexpr std::size_t chain_link_bytes = std::size_t{256} << 10;

template <class Byte>
std::span<Byte> piece_of(std::span<Byte> bytes, std::size_t index, std::size_t piece_bytes) {
  const std::size_t start = std::min(bytes.size(), index * piece_bytes);
  return bytes.subspan(start, std::min(piece_bytes, bytes.size() - start));
}

template <class Byte>
auto cut_up(const std::vector<detail::Message<Byte>>& messages, std::size_t piece_bytes) {
  std::vector<detail::Message<Byte>> pieces;
  for (const auto& [peer, bytes] : messages) {
    for (std::size_t index = 0; index < divide_up(bytes.size(), piece_bytes); ++index) {
      pieces.push_back({peer, piece_of(bytes, index, piece_bytes)});
    }
  }
  return pieces;
}

std::span<std::byte> bytes_of(std::uint64_t& count) {
  return std::as_writable_bytes(std::span(&count, 1));
}
}  // namespace

void Cluster::set_piece_bytes(std::size_t bytes) {
  piece_bytes_ = std::clamp<std::size_t>(bytes / 8 * 8, 8, std::size_t{1} << 30);
}

void Cluster::barrier() {
  if (size() > 1) transport_->barrier();
}

Cluster::Placement Cluster::place(std::size_t count) {
  const auto counts = allgather(count);
  const auto before = std::span(counts).first(rank());
  return {std::reduce(before.begin(), before.end()), std::reduce(counts.begin(), counts.end())};
}

void Cluster::transfer(const std::vector<detail::Message<const std::byte>>& sends,
                       const std::vector<detail::Message<std::byte>>& receives) {
  start_transfer(sends, receives, 0)->wait();
}

std::unique_ptr<detail::Transfer> Cluster::start_transfer(
    const std::vector<detail::Message<const std::byte>>& sends,
    const std::vector<detail::Message<std::byte>>& receives, int channel) {
  return transport_->start(cut_up(sends, piece_bytes_), cut_up(receives, piece_bytes_), channel);
}

void Cluster::send(std::span<const std::byte> bytes, std::size_t to) {
  std::uint64_t length = bytes.size();
  transfer({{to, bytes_of(length)}, {to, bytes}}, {});
}

Bytes Cluster::receive(std::size_t from) {
  std::uint64_t length = 0;
  transfer({}, {{from, bytes_of(length)}});
  Bytes bytes(length);
  transfer({}, {{from, bytes}});
  return bytes;
}

Bytes Cluster::shift(Bytes bytes, std::size_t to, std::size_t from) {
  if (to == rank() && from == rank()) return bytes;
  std::uint64_t sent_length = bytes.size();
  std::uint64_t length = 0;
  transfer({{to, bytes_of(sent_length)}}, {{from, bytes_of(length)}});
  Bytes received(length);
  transfer({{to, bytes}}, {{from, received}});
  return received;
}

// MPI_Alltoallv counts its offsets in an int, so the payloads go as messages.
std::vector<Bytes> Cluster::exchange(std::vector<Bytes> parcels) {
  if (size() == 1) return parcels;
  std::vector<std::uint64_t> sent_lengths(size());
  std::vector<std::uint64_t> lengths(size());
  std::ranges::transform(parcels, sent_lengths.begin(), &Bytes::size);
  transport_->all_to_all(sent_lengths, lengths);

  std::vector<Bytes> received(size());
  std::vector<detail::Message<const std::byte>> sends;
  std::vector<detail::Message<std::byte>> receives;
  for (std::size_t distance = 1; distance < size(); ++distance) {
    const std::size_t peer = (rank() + distance) % size();
    received[peer].resize(lengths[peer]);
    sends.push_back({peer, parcels[peer]});
    receives.push_back({peer, received[peer]});
  }
  transfer(sends, receives);
  received[rank()] = std::move(parcels[rank()]);
  return received;
}

void Cluster::stream_to_root(std::span<const std::byte> share,
                             const std::function<void(std::span<const std::byte>)>& consume) {
  constexpr std::size_t step = std::size_t{4} << 20;
  const auto lengths = allgather(share.size());
  for (std::size_t sender = 0; sender < size(); ++sender) {
    for (std::size_t index = 0; index < divide_up(lengths[sender], step); ++index) {
      if (sender > 0 && sender == rank()) send(piece_of(share, index, step), 0);
      const Bytes arrived = sender > 0 && is_root() ? receive(sender) : Bytes();
      together([&] {
        if (is_root()) consume(sender == 0 ? piece_of(share, index, step) : arrived);
      });
    }
  }
}

void Cluster::fetch_from_root(std::span<const std::byte> source, std::size_t offset,
                              std::span<std::byte> target) {
  const auto wanted = allgather(Range{offset, offset + target.size()});
  together([&] {
    if (is_root() && std::ranges::max(wanted, {}, &Range::end).end > source.size()) {
      throw InputError("stored data is shorter than this run needs");
    }
  });
  if (!is_root()) {
    transfer({}, {{0, target}});
    return;
  }
  std::ranges::copy(source.subspan(offset, target.size()), target.begin());
  for (std::size_t peer = 1; peer < size(); ++peer) {
    transfer({{peer, source.subspan(wanted[peer].begin, wanted[peer].size())}}, {});
  }
}

void Cluster::broadcast_bytes(Bytes& bytes, std::size_t root) {
  if (size() == 1) return;
  std::uint64_t length = bytes.size();
  transport_->broadcast(bytes_of(length), root);
  bytes.resize(length);
  // A chain takes one transfer of the whole plus one link per rank; a tree takes log2(ranks)
  // wholes.
  if (length > piece_bytes_ || (size() > 2 && length > size() * chain_link_bytes)) {
    broadcast_in_chain(bytes, root);
  } else {
    transport_->broadcast(bytes, root);
  }
}

void Cluster::broadcast_in_chain(std::span<std::byte> bytes, std::size_t root) {
  const std::size_t link_bytes = std::min(chain_link_bytes, piece_bytes_);
  const std::size_t previous = (rank() + size() - 1) % size();
  const std::size_t next = (rank() + 1) % size();
  for (std::size_t link = 0; link <= divide_up(bytes.size(), link_bytes); ++link) {
    const auto arriving = piece_of(bytes, link, link_bytes);
    const auto leaving = link > 0 ? piece_of(bytes, link - 1, link_bytes) : bytes.first(0);
    transfer({{next, next == root ? bytes.first(0) : leaving}},
             {{previous, rank() == root ? bytes.first(0) : arriving}});
  }
}

std::vector<Bytes> Cluster::allgather_bytes(Bytes bytes) {
  std::vector<Bytes> parts(size());
  parts[rank()] = std::move(bytes);
  if (size() == 1) return parts;
  std::uint64_t length = parts[rank()].size();
  std::vector<std::uint64_t> lengths(size());
  transport_->allgather(bytes_of(length), std::as_writable_bytes(std::span(lengths)));

  const std::size_t longest = std::ranges::max(lengths);
  if (longest <= std::min(piece_bytes_, std::size_t{16} << 10)) {
    Bytes padded(longest * size());
    parts[rank()].resize(longest);
    transport_->allgather(parts[rank()], padded);
    for (std::size_t peer = 0; peer < size(); ++peer) {
      const auto part = std::span(padded).subspan(peer * longest, lengths[peer]);
      parts[peer].assign(part.begin(), part.end());
    }
    return parts;
  }
  // A ring: each step passes on the part that the last one brought.
  for (std::size_t step = 0; step + 1 < size(); ++step) {
    const std::size_t leaving = (rank() + size() - step) % size();
    const std::size_t arriving = (leaving + size() - 1) % size();
    parts[arriving].resize(lengths[arriving]);
    transfer({{(rank() + 1) % size(), parts[leaving]}},
             {{(rank() + size() - 1) % size(), parts[arriving]}});
  }
  return parts;
}

void Cluster::allreduce_native(std::span<std::byte> values, detail::Scalar scalar,
                               Reduction reduction) {
  for (std::size_t index = 0; index < divide_up(values.size(), piece_bytes_); ++index) {
    transport_->allreduce(piece_of(values, index, piece_bytes_), scalar, reduction);
  }
}
}  // namespace whorl
