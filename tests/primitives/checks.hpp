#pragma once
/// The primitives against the standard library. `Rig` is a fixture with device(), and with put()
/// and get(), which copy a vector to that device and back.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "support/failure.hpp"
#include "whorl/primitives/primitives.hpp"

namespace whorl::test {
template <class Rig>
class Primitives : public Rig {};
TYPED_TEST_SUITE_P(Primitives);

/// From nothing, past the edges of vectors and tiles, to more than the caches are used for.
inline const std::vector<std::size_t> sizes{0, 1, 2, 17, 1000, 32768, 32769, 100'003, 2'200'001};

/// Only the lowest `bits` vary.
template <class T>
std::vector<T> random_words(std::size_t size, int bits = 64) {
  std::mt19937_64 random(size + bits);
  std::vector<T> words(size);
  for (T& word : words) word = static_cast<T>(random() >> (64 - bits));
  return words;
}

/// x ↦ scale · x + shift. Doing one after another is associative, but not commutative.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;
  std::uint32_t count;
  bool operator==(const Affine&) const = default;
};
struct Then {
  WHORL_PORTABLE Affine operator()(const Affine& first, const Affine& second) const {
    return {first.scale * second.scale, first.shift * second.scale + second.shift,
            first.count + second.count};
  }
};
inline std::vector<Affine> random_affines(std::size_t size) {
  std::vector<Affine> maps;
  for (const auto word : random_words<std::uint32_t>(size))
    maps.push_back({word | 1, word >> 7, 1});
  return maps;
}

struct Larger {
  WHORL_PORTABLE std::int32_t operator()(std::int32_t one, std::int32_t other) const {
    return one < other ? other : one;
  }
};

struct Remainder {
  WHORL_PORTABLE std::uint32_t operator()(std::uint64_t word) const { return word % divisor; }
  WHORL_PORTABLE std::uint32_t operator()(const Affine& map) const { return map.shift % divisor; }
  std::uint32_t divisor;
};

struct IsMultiple {
  template <class T>
  WHORL_PORTABLE bool operator()(const T& item) const {
    return Remainder{divisor}(item) == 0;
  }
  std::uint32_t divisor;
};

/// The order that the sorts promise.
struct InOrder {
  template <class T>
  bool operator()(T one, T other) const {
    return std::strong_order(one, other) < 0;
  }
};

template <class T>
bool same_bits(const std::vector<T>& one, const std::vector<T>& other) {
  return std::ranges::equal(std::as_bytes(std::span(one)), std::as_bytes(std::span(other)));
}

/// Any bits at all, so floats have NaNs too; few different keys; and sizes of all magnitudes.
template <class Key>
std::vector<std::vector<Key>> key_samples(std::size_t size) {
  using Bits = primitives::detail::BitsOf<Key>;
  std::vector<std::vector<Key>> samples(3);
  for (const auto bits : random_words<Bits>(size)) {
    samples[0].push_back(std::bit_cast<Key>(bits));
    samples[1].push_back(std::bit_cast<Key>(std::rotr(static_cast<Bits>(bits % 4), 1)));
    samples[2].push_back(std::bit_cast<Key>(static_cast<Bits>(bits >> bits % (8 * sizeof bits))));
  }
  return samples;
}

TYPED_TEST_P(Primitives, MapGatherAndScatter) {
  for (const std::size_t size : {0, 1, 70'001}) {
    const auto words = random_words<std::uint64_t>(size);
    std::vector<std::int32_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(1));
    auto mapped = this->put(std::vector<std::uint32_t>(size));
    auto moved = this->put(std::vector<std::uint32_t>(size));
    primitives::map(this->device(), this->put(words), mapped, Remainder{1000});
    primitives::gather(this->device(), mapped, this->put(order), moved);
    std::vector<std::uint32_t> expected(size);
    for (std::size_t at = 0; at < size; ++at) expected[at] = words[order[at]] % 1000;
    EXPECT_TRUE(this->get(moved) == expected);
    primitives::scatter(this->device(), mapped, this->put(order), moved);
    for (std::size_t at = 0; at < size; ++at) expected[order[at]] = words[at] % 1000;
    EXPECT_TRUE(this->get(moved) == expected);
  }
}

TYPED_TEST_P(Primitives, Reduce) {
  for (const std::size_t size : sizes) {
    const auto words = random_words<std::uint64_t>(size);
    EXPECT_EQ(primitives::reduce(this->device(), this->put(words), 5),
              std::accumulate(words.begin(), words.end(), std::uint64_t{5}));
    const auto numbers = random_words<std::int32_t>(size);
    EXPECT_EQ(primitives::reduce(this->device(), this->put(numbers), -9, Larger{}),
              std::accumulate(numbers.begin(), numbers.end(), -9, Larger{}));
    const auto wholes = random_words<double>(size, 20);
    EXPECT_EQ(primitives::reduce(this->device(), this->put(wholes)),
              std::accumulate(wholes.begin(), wholes.end(), 0.0));
  }
}

TYPED_TEST_P(Primitives, Scan) {
  const auto check = [&]<class T>(const std::vector<T>& items, T start, auto combine) {
    std::vector<T> running{start};
    std::inclusive_scan(items.begin(), items.end(), std::back_inserter(running), combine, start);
    auto in = this->put(items);
    // An output that isn't aligned like the input.
    auto room = this->put(std::vector<T>(items.size() + 1, start));
    const auto out = std::span(room).subspan(1);
    EXPECT_TRUE(primitives::inclusive_scan(this->device(), in, out, start, combine) ==
                running.back());
    EXPECT_TRUE(this->get(room) == running);
    EXPECT_TRUE(primitives::exclusive_scan(this->device(), in, in, start, combine) ==
                running.back());
    running.pop_back();
    EXPECT_TRUE(this->get(in) == running);
  };
  for (const std::size_t size : sizes) {
    SCOPED_TRACE(size);
    check(random_words<std::int32_t>(size), 3, primitives::Plus{});
    check(random_words<std::uint64_t>(size), std::uint64_t{3}, primitives::Plus{});
    check(random_affines(size), Affine{3, 4, 0}, Then{});
  }
}

TYPED_TEST_P(Primitives, Compact) {
  const auto check = [&]<class T>(const std::vector<T>& items, IsMultiple keep) {
    std::vector<T> expected;
    std::ranges::copy_if(items, std::back_inserter(expected), keep);
    auto out = this->put(items);
    EXPECT_EQ(primitives::compact(this->device(), this->put(items), out, keep), expected.size());
    expected.insert(expected.end(), items.begin() + std::ssize(expected), items.end());
    EXPECT_TRUE(this->get(out) == expected);
  };
  for (const std::size_t size : sizes) {
    for (const std::uint32_t divisor : {1, 2, 5000}) {
      SCOPED_TRACE(size);
      check(random_words<std::uint32_t>(size), {divisor});
      check(random_words<std::uint64_t>(size), {divisor});
    }
    check(random_affines(size), {3});
    auto indices = this->put(std::vector<std::uint32_t>(size));
    std::vector<std::uint32_t> expected(size);
    for (std::uint32_t index = 0; index < size; index += 3) expected[index / 3] = index;
    EXPECT_EQ(primitives::compact_indices(this->device(), size, indices, IsMultiple{3}),
              divide_up(size, 3));
    EXPECT_TRUE(this->get(indices) == expected);
  }
}

TYPED_TEST_P(Primitives, SplitIsStable) {
  const auto check = [&]<class T>(const std::vector<T>& items, std::uint32_t buckets) {
    std::vector<std::vector<T>> parts(buckets);
    for (const T& item : items) parts[Remainder{buckets}(item)].push_back(item);
    std::vector<T> expected(1);
    std::vector<std::size_t> offsets{0};
    for (const auto& part : parts) {
      expected.insert(expected.end(), part.begin(), part.end());
      offsets.push_back(offsets.back() + part.size());
    }
    auto room = this->put(std::vector<T>(expected.size()));
    EXPECT_TRUE(primitives::split(this->device(), this->put(items), std::span(room).subspan(1),
                                  buckets, Remainder{buckets}) == offsets);
    EXPECT_TRUE(this->get(room) == expected);
  };
  for (const std::size_t size : {0, 1, 1000, 100'003}) {
    for (const std::uint32_t buckets : {1, 2, 256, 65536}) {
      check(random_words<std::uint32_t>(size), buckets);
    }
    check(random_affines(size), 10);
  }
  for (const std::uint32_t buckets : {1, 3, 8, 16})
    check(random_words<std::uint32_t>(2'200'001), buckets);
  check(random_words<std::uint64_t>(1'100'001), 2);
  check(random_words<std::uint64_t>(1'100'001, 3), 11);
  check(random_words<std::uint64_t>(1'100'001), 1000);
}

TYPED_TEST_P(Primitives, ReduceByKey) {
  for (const std::size_t longest_run : {1, 5, 40'000}) {
    for (const std::size_t size : {0, 1, 100'003}) {
      std::mt19937 random(1);
      std::vector<std::int64_t> keys;
      for (std::int64_t key = 0; keys.size() < size; key = (key + 1) % 3) {
        keys.resize(std::min(size, keys.size() + 1 + random() % longest_run), key);
      }
      const auto values = random_affines(size);
      std::vector<std::int64_t> run_keys(size);
      std::vector<Affine> totals(size);
      auto found_keys = this->put(run_keys);
      auto found_totals = this->put(totals);
      std::size_t runs = 0;
      for (std::size_t at = 0; at < size; ++at) {
        const bool is_new = at == 0 || keys[at] != keys[at - 1];
        if (is_new) run_keys[runs++] = keys[at];
        totals[runs - 1] = is_new ? values[at] : Then{}(totals[runs - 1], values[at]);
      }
      EXPECT_EQ(primitives::reduce_by_key(this->device(), this->put(keys), this->put(values),
                                          found_keys, found_totals, Then{}),
                runs);
      EXPECT_TRUE(this->get(found_keys) == run_keys);
      EXPECT_TRUE(this->get(found_totals) == totals);
    }
  }
}

TYPED_TEST_P(Primitives, SortsOfKeysAndStablePairs) {
  const auto check = [&]<class Key, class Value>(Key, Value, std::size_t size) {
    for (const auto& keys : key_samples<Key>(size)) {
      std::vector<Value> order(size);
      std::iota(order.begin(), order.end(), 0);
      auto values = this->put(order);
      std::ranges::stable_sort(order, InOrder{}, [&](Value at) { return keys[at]; });
      std::vector<Key> sorted;
      for (const Value at : order) sorted.push_back(keys[at]);
      auto alone = this->put(keys);
      auto paired = this->put(keys);
      primitives::sort(this->device(), alone);
      primitives::sort_pairs(this->device(), paired, values);
      EXPECT_TRUE(same_bits(this->get(alone), sorted));
      EXPECT_TRUE(same_bits(this->get(paired), sorted));
      EXPECT_TRUE(this->get(values) == order);
    }
  };
  for (const std::size_t size : {0, 1, 2, 17, 5000}) {
    check(std::int32_t{}, std::uint64_t{}, size);
    check(double{}, std::uint32_t{}, size);
  }
  check(float{}, std::uint32_t{}, 300'000);
  check(std::uint64_t{}, std::uint64_t{}, 600'000);
}

TYPED_TEST_P(Primitives, SortSegmentsOfEveryLength) {
  // Keys before the first offset and after the last stay as they are.
  std::vector<std::size_t> offsets{3};
  for (std::size_t segment = 0; segment < 3000; ++segment) {
    offsets.push_back(offsets.back() + (segment == 1234 ? 200'000 : segment * 37 % 71));
  }
  const auto check = [&]<class Key>(Key) {
    for (auto keys : key_samples<Key>(offsets.back() + 5)) {
      auto found = this->put(keys);
      primitives::sort_segments(this->device(), found, this->put(offsets));
      for (std::size_t segment = 0; segment + 1 < offsets.size(); ++segment) {
        std::sort(&keys[offsets[segment]], &keys[offsets[segment + 1]], InOrder{});
      }
      EXPECT_TRUE(same_bits(this->get(found), keys));
    }
  };
  check(float{});
  check(std::uint64_t{});
}

TYPED_TEST_P(Primitives, MisuseIsRefusedAndChangesNothing) {
  const std::vector<std::uint32_t> words{5, 4, 3, 2, 1};
  auto in = this->put(words);
  auto out = this->put(words);
  auto& device = this->device();
  EXPECT_THAT([&] { primitives::compact(device, in, std::span(out).first(4), IsMultiple{2}); },
              fails_with<UsageError>("has 4 items, and needs 5"));
  EXPECT_THAT([&] { primitives::split(device, in, out, 3, Remainder{4}); },
              fails_with<UsageError>("not below the number of buckets"));
  EXPECT_THAT([&] { primitives::split(device, in, out, 0, Remainder{4}); },
              fails_with<UsageError>("from 1 to 65536 buckets"));
  for (const auto& offsets :
       {std::vector<std::size_t>{0, 3, 2}, std::vector<std::size_t>{0, 3, 6}}) {
    EXPECT_THAT([&] { primitives::sort_segments(device, out, this->put(offsets)); },
                fails_with<UsageError>("offsets of segments"));
  }
  EXPECT_EQ(this->get(out), words);

  std::vector<std::uint32_t> many(2'200'000);
  for (const std::uint32_t stray : {3, 256}) {
    many[1'234'567] = stray;
    EXPECT_THAT(
        [&] { primitives::split(device, this->put(many), this->put(many), 3, Remainder{999}); },
        fails_with<UsageError>("not below the number of buckets"));
  }
}

REGISTER_TYPED_TEST_SUITE_P(Primitives, MapGatherAndScatter, Reduce, Scan, Compact, SplitIsStable,
                            ReduceByKey, SortsOfKeysAndStablePairs, SortSegmentsOfEveryLength,
                            MisuseIsRefusedAndChangesNothing);
}  // namespace whorl::test
