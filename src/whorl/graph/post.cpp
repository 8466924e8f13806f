#include "whorl/graph/post.hpp"

namespace whorl::graph::detail {
Work Post::total_work() const {
  Work total = work_;
  Traffic& traffic = total.traffic = mail_.traffic();
  traffic.bytes += mirrored_bytes_;
  for (std::size_t* count :
       {&total.binned_updates, &total.edge_messages, &total.hub_messages, &traffic.items,
        &traffic.parcels, &traffic.bytes, &traffic.relayed_bytes})
    *count = cluster_.allreduce(*count, Sum{});
  for (std::size_t* count :
       {&total.pulls, &traffic.peers, &traffic.waves, &traffic.overlapped_waves})
    *count = cluster_.allreduce(*count, Max{});
  return total;
}
}  // namespace whorl::graph::detail
