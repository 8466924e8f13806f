#include "whorl/cluster/parcels.hpp"

namespace whorl {
using Sends = std::vector<detail::Message<const std::byte>>;
using Receives = std::vector<detail::Message<std::byte>>;

Parcels::Parcels(Cluster& cluster, int channel, const std::vector<std::size_t>& to,
                 std::vector<Bytes> parcels, std::vector<std::size_t> from)
    : cluster_(cluster),
      channel_(channel),
      from_(std::move(from)),
      leaving_(std::move(parcels)),
      arriving_(from_.size()),
      leaving_lengths_(to.size()),
      arriving_lengths_(from_.size()) {
  Sends sends;
  for (std::size_t index = 0; index < to.size(); ++index) {
    if (to[index] == cluster_.rank()) {
      arriving_[std::ranges::find(from_, to[index]) - from_.begin()] = std::move(leaving_[index]);
      continue;
    }
    leaving_lengths_[index] = leaving_[index].size();
    sends.push_back({to[index], std::as_bytes(std::span(&leaving_lengths_[index], 1))});
    sends.push_back({to[index], leaving_[index]});
    ++count_;
    bytes_ += sizeof(std::uint64_t) + leaving_[index].size();
  }
  Receives lengths;
  for (std::size_t index = 0; index < from_.size(); ++index) {
    if (from_[index] == cluster_.rank()) continue;
    lengths.push_back(
        {from_[index], std::as_writable_bytes(std::span(&arriving_lengths_[index], 1))});
  }
  if (sends.empty() && lengths.empty()) return;
  lengths_ = cluster_.start_transfer({}, lengths, channel);
  sends_ = cluster_.start_transfer(sends, {}, channel);
}

bool Parcels::poll() {
  if (!sends_) return true;
  if (!contents_ && lengths_->is_done()) receive_contents();
  return sends_->is_done() && contents_ && contents_->is_done();
}

std::vector<Bytes> Parcels::finish() {
  if (sends_) {
    lengths_->wait();
    if (!contents_) receive_contents();
    contents_->wait();
    sends_->wait();
  }
  return std::move(arriving_);
}

void Parcels::receive_contents() {
  Receives receives;
  for (std::size_t index = 0; index < from_.size(); ++index) {
    if (from_[index] == cluster_.rank()) continue;
    arriving_[index].resize(arriving_lengths_[index]);
    receives.push_back({from_[index], arriving_[index]});
  }
  contents_ = cluster_.start_transfer({}, receives, channel_);
}
}  // namespace whorl
