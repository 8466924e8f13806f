#pragma once
#include <string_view>
#include <utility>

#include "whorl/precision/detail/lane.hpp"

/// Sums and products of several terms, by the branch-free networks that Zhang and Aiken (2025)
/// verified. They take finite numbers.
namespace whorl::precision::detail {
/// The sum of its terms. Each is at most half a unit in the last place of the one before.
template <class L, int count>
struct Terms {
  static constexpr int bits = 53 * count;

  Terms() = default;
  WHORL_INLINE explicit Terms(const L& lead) {
    term[0] = lead;
    for (int at = 1; at < count; ++at) term[at] = 0.0;
  }
  WHORL_INLINE L& operator[](int at) { return term[at]; }
  WHORL_INLINE const L& operator[](int at) const { return term[at]; }

  L term[count];
};

/// Term i is term_at(i).
template <class L, int count, class TermAt>
WHORL_INLINE Terms<L, count> terms_by(const TermAt& term_at) {
  Terms<L, count> terms;
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
  for (int at = 0; at < count; ++at) terms[at] = term_at(at);
  return terms;
}

template <class L>
WHORL_INLINE Terms<L, 1> single(const L& a) {
  return Terms<L, 1>(a);
}

template <int count, int first = 0, class L, int given>
WHORL_INLINE Terms<L, count> some_of(const Terms<L, given>& x) {
  return terms_by<L, count>([&](int at) { return first + at < given ? x[first + at] : L(0.0); });
}

/// Exact if `factor` is a power of two.
template <class L, int count>
WHORL_INLINE Terms<L, count> each_times(const Terms<L, count>& x,
                                        const std::type_identity_t<L>& factor) {
  return terms_by<L, count>([&](int at) { return x[at] * factor; });
}

template <class L, int count>
WHORL_INLINE Terms<L, count> operator-(const Terms<L, count>& x) {
  return terms_by<L, count>([&](int at) { return -x[at]; });
}

template <class Mask, class L, int count>
WHORL_INLINE Terms<L, count> select(const Mask& mask, const Terms<L, count>& yes,
                                    const Terms<L, count>& no) {
  return terms_by<L, count>([&](int at) { return select(mask, yes[at], no[at]); });
}

template <class L>
WHORL_INLINE Terms<L, 2> two_sum(const L& a, const L& b) {
  Terms<L, 2> sum(a + b);
  const L from_a = sum[0] - b;
  sum[1] = difference(a, from_a) + difference(b, difference(sum[0], from_a));
  return sum;
}

/// For an `a` that is the larger, or has no bits below those of `b`.
template <class L>
WHORL_INLINE Terms<L, 2> fast_two_sum(const L& a, const L& b) {
  Terms<L, 2> sum(a + b);
  sum[1] = difference(b, difference(sum[0], a));
  return sum;
}

template <class L>
WHORL_INLINE Terms<L, 2> two_product(const L& a, const L& b) {
  Terms<L, 2> product(a * b);
  product[1] = fused(a, b, -product[0]);
  return product;
}

// A gate names two wires. With "=" they become their two_sum, with ">" their fast_two_sum, and with
// "+" the first becomes their rounded sum. The result is on the first wires.

/// The wires start with the two numbers' terms in turn.
template <int count>
struct SumNetwork {
  static constexpr std::string_view by_count[4] = {
      "a+b", "a=b c=d a>c b+d b+c a>b",
      "a=b c=d e=f a>c b+f d=e a>d b=c c+e c=d b=c a>b c+d b>c a>b b>c",
      "a=b c=d e=f g=h a>c b+h d=e f=g b=g c>d e=f a>c d>e b=d c>g e+f "
      "b=c d=e a>b c=d e+g b>c d=e a>b c>d b>c d+e a>b c>d b>c c>d"};
  static constexpr std::string_view gates = by_count[count - 1];
};

/// With s = i + j, the product of terms i and j starts on wire s² + s + i, and its error on
/// (s + 1)² + i.
template <int count>
struct ProductNetwork {
  static constexpr std::string_view by_count[4] = {
      "", "c+d b+c a>b", "c=d e+f g+i b=c g+h a>b c+d e+g c+e b=c a>b b>c a>b",
      "c=d e=f g=i j+l m+p n+o b=c e=h f+j i+k m+n a>b c>d e=g f+m h+i c=e "
      "d+h f+g d+e c=d b=c d+f a>b c=d b=c a>b c>d b>c a>b c>d b>c c>d"};
  static constexpr std::string_view gates = by_count[count - 1];
};

/// `live` has a bit for each wire that may not be zero. Gates on the others cost nothing, so one
/// network serves operands of fewer terms too.
template <class Network, int count, unsigned live, std::size_t at = 0, class L>
WHORL_INLINE Terms<L, count> run_network(L* wires) {
  if constexpr (at >= Network::gates.size()) {
    return terms_by<L, count>(
        [&](int wire) { return (live >> wire & 1) != 0 ? wires[wire] : 0.0; });
  } else {
    constexpr int upper = Network::gates[at] - 'a';
    constexpr char kind = Network::gates[at + 1];
    constexpr int lower = Network::gates[at + 2] - 'a';
    constexpr unsigned merged = (live | 1U << upper) & ~(1U << lower);
    if constexpr ((live >> lower & 1) == 0) {
      return run_network<Network, count, live, at + 4>(wires);
    } else if constexpr ((live >> upper & 1) == 0) {
      wires[upper] = wires[lower];
      return run_network<Network, count, merged, at + 4>(wires);
    } else if constexpr (kind == '+') {
      wires[upper] = wires[upper] + wires[lower];
      return run_network<Network, count, merged, at + 4>(wires);
    } else {
      if constexpr (kind == '=') {
        const auto sum = two_sum(wires[upper], wires[lower]);
        wires[upper] = sum[0], wires[lower] = sum[1];
      } else {
        const auto sum = fast_two_sum(wires[upper], wires[lower]);
        wires[upper] = sum[0], wires[lower] = sum[1];
      }
      return run_network<Network, count, live, at + 4>(wires);
    }
  }
}

WHORL_PORTABLE constexpr unsigned live_in_sum(int count, int of_x, int of_y) {
  unsigned live = 0;
  for (int at = 0; at < count; ++at)
    live |= (at < of_x ? 1U << 2 * at : 0) | (at < of_y ? 2U << 2 * at : 0);
  return live;
}

WHORL_PORTABLE constexpr unsigned live_in_product(int count, int of_x, int of_y) {
  unsigned live = 0;
  for (int i = 0; i < of_x; ++i) {
    for (int s = i; s < i + of_y && s < count; ++s)
      live |= 1U << (s * s + s + i) | 1U << ((s + 1) * (s + 1) + i);
  }
  return live;
}

template <int count, class L, int of_x, int of_y>
WHORL_PORTABLE inline Terms<L, count> add(const Terms<L, of_x>& x, const Terms<L, of_y>& y) {
  auto wires = terms_by<L, 2 * count>([&](int wire) {
    const int at = wire / 2;
    return wire % 2 == 0 ? x[at < of_x ? at : 0] : y[at < of_y ? at : 0];
  });
  return run_network<SumNetwork<count>, count, live_in_sum(count, of_x, of_y)>(wires.term);
}

template <int count, int pair = 0, class L, int of_x, int of_y>
WHORL_INLINE void place_products(const Terms<L, of_x>& x, const Terms<L, of_y>& y, L* wires) {
  constexpr int i = pair / of_y;
  constexpr int j = pair % of_y;
  constexpr int s = i + j;
  if constexpr (s < count) wires[s * s + s + i] = x[i] * y[j];
  if constexpr (s + 1 < count)
    wires[(s + 1) * (s + 1) + i] = fused(x[i], y[j], -wires[s * s + s + i]);
  if constexpr (pair + 1 < of_x * of_y) place_products<count, pair + 1>(x, y, wires);
}

template <int count, class L, int of_x, int of_y>
WHORL_PORTABLE inline Terms<L, count> multiply(const Terms<L, of_x>& x, const Terms<L, of_y>& y) {
  L wires[count * count];
  place_products<count>(x, y, wires);
  return run_network<ProductNetwork<count>, count, live_in_product(count, of_x, of_y)>(wires);
}
}  // namespace whorl::precision::detail
