#include <fmt/format.h>

#include <charconv>

#include "whorl/core/words.hpp"
#include "whorl/io/variants/bcf_cursor.hpp"
#include "whorl/io/variants/variant_records.hpp"
#include "whorl/sequence/maf/estimator.hpp"

namespace whorl::io {
namespace {
using People = maf::Batch::People;

/// Where the values of the reference and one other allele are among a person's.
struct Layout {
  /// `value(index)` is a cost.
  template <class Value>
  void add(std::size_t count, const Value& value, People& people) const {
    if (count == alleles) {
      people.add_haploid(value(0), value(other));
    } else if (count == genotypes && takes_diploids) {
      people.add(value(0), value(mixed), value(mixed + other));
    } else {
      refuse(count);
    }
  }
  [[noreturn]] void refuse(std::size_t count) const {
    throw InputError(count == genotypes
                         ? "a sample is diploid, and the ploidy is given as 1"
                         : fmt::format("a sample has {}, where a diploid has {} and a haploid {}",
                                       counted(count, "likelihood"), genotypes, alleles));
  }

  std::size_t alleles;
  std::size_t other;
  bool takes_diploids;
  double cost_per_value;
  std::size_t genotypes = alleles * (alleles + 1) / 2;
  std::size_t mixed = other * (other + 1) / 2;
};

double cost_of(double value, const Layout& layout) {
  return std::clamp(value * layout.cost_per_value, -1e9, 1e9);
}

template <class T>
void add_binary(std::string_view bytes, std::size_t width, const Layout& layout, People& given) {
  using Bits = std::conditional_t<std::is_integral_v<T>, T, std::int32_t>;
  constexpr Bits missing =
      std::is_integral_v<T> ? std::numeric_limits<Bits>::min() : Bits(0x7f800001);
  People people = given;
  for (const char* own = bytes.data(); own != bytes.data() + bytes.size();
       own += width * sizeof(T)) {
    const auto bits = [&](std::size_t at) {
      Bits value;
      std::memcpy(&value, own + at * sizeof(T), sizeof value);
      return value;
    };
    // The marks of a missing value and of the end are the least integers, or NaNs.
    const auto is_number = [&](std::size_t at) {
      return std::is_integral_v<T> ? bits(at) > missing + 7
                                   : !std::isnan(static_cast<double>(std::bit_cast<T>(bits(at))));
    };
    std::size_t count = 0;
    while (count < width && is_number(count)) ++count;
    if (count == 0 || (count < width && bits(count) != missing + 1)) continue;
    if constexpr (std::is_integral_v<T>) {
      layout.add(
          count,
          [&, scale = static_cast<std::int64_t>(layout.cost_per_value)](std::size_t at) {
            return bits(at) * scale;
          },
          people);
    } else {
      layout.add(
          count, [&](std::size_t at) { return cost_of(std::bit_cast<T>(bits(at)), layout); },
          people);
    }
  }
  given = people;
}

/// Takes the three costs of some people, and returns whether each is a diploid or wholly missing.
template <class T, class Width>
bool take_diploids(std::string_view bytes, std::size_t count, Width width, const Layout& layout,
                   maf::SmallCosts& costs) {
  constexpr T missing = std::numeric_limits<T>::min();
  // A constant width lets the compiler make vectors of this.
  const bool is_usual = !std::is_same_v<Width, std::size_t>;
  const std::array<std::size_t, 3> places{0, is_usual ? 1 : layout.mixed,
                                          is_usual ? 2 : layout.mixed + layout.other};
  std::int16_t signs = 0;
  for (std::size_t person = 0; person < count; ++person) {
    const auto value = [&](std::size_t at) {
      T own;
      std::memcpy(&own, &bytes[(person * width + at) * sizeof(T)], sizeof own);
      return own;
    };
    const auto mask = static_cast<std::int16_t>(value(0) == missing ? 0 : -1);
    for (std::size_t at = 0; at < width; ++at)
      signs = static_cast<std::int16_t>(signs | (value(at) & mask));
    for (int copies = 0; copies < 3; ++copies)
      costs[copies][person] = static_cast<std::int16_t>(value(places[copies]) & mask);
  }
  return signs >= 0;
}

template <class T>
void add_small(std::string_view bytes, std::size_t width, const Layout& layout, People& people) {
  const bool may_be_usual =
      width == layout.genotypes && layout.takes_diploids && layout.cost_per_value == 1;
  maf::SmallCosts costs{};
  while (!bytes.empty()) {
    const std::size_t count = std::min(costs[0].size(), bytes.size() / (width * sizeof(T)));
    const std::string_view some = bytes.substr(0, count * width * sizeof(T));
    bytes.remove_prefix(some.size());
    if (may_be_usual &&
        (width == 3 ? take_diploids<T>(some, count, std::integral_constant<std::size_t, 3>(),
                                       layout, costs)
                    : take_diploids<T>(some, count, width, layout, costs)))
      people.add(costs, count);
    else
      add_binary<T>(some, width, layout, people);
  }
}

/// Goes through the columns of a line's samples.
class TextColumns {
 public:
  TextColumns(std::string_view text, std::size_t field, const Layout& layout)
      : at_(text.data()), end_(text.data() + text.size()), field_(field), layout_(layout) {}

  void add_all(std::size_t expected, People& given) {
    People people = given;
    std::size_t columns = 0;
    for (bool has_more = at_ != end_; has_more; ++columns) {
      if (columns < expected && find_field()) add(people);
      while (at_ != end_ && *at_ != '\t') ++at_;
      has_more = at_ != end_;
      at_ += has_more ? 1 : 0;
    }
    if (columns != expected)
      throw InputError(
          fmt::format("it has {}, and the header has {}", counted(columns, "sample"), expected));
    given = people;
  }

 private:
  [[nodiscard]] bool is_at_end_of_field() const {
    return at_ == end_ || *at_ == '\t' || *at_ == ':';
  }

  bool find_field() {
    for (std::size_t left = field_; left > 0; ++at_) {
      if (at_ == end_ || *at_ == '\t') return false;
      left -= *at_ == ':' ? 1 : 0;
    }
    return true;
  }

  /// Nearly all PL is a list of short whole numbers.
  void add(People& people) {
    const char* const start = at_;
    std::array<std::int64_t, 10> values;  // NOLINT(*-member-init)
    for (std::size_t count = 0; count < values.size() && layout_.cost_per_value == 1; ++at_) {
      const char* const first = at_;
      std::uint64_t value = 0;
      for (; at_ != end_ && static_cast<unsigned>(*at_ - '0') < 10; ++at_)
        value = 10 * value + (*at_ - '0');
      if (at_ == first || at_ - first > 9) break;
      values[count++] = static_cast<std::int64_t>(value);
      if (is_at_end_of_field()) {
        layout_.add(count, [&](std::size_t at) { return values[at]; }, people);
        return;
      }
      if (*at_ != ',') break;
    }
    at_ = start;
    if (parse_reals())
      layout_.add(
          reals_.size(), [&](std::size_t at) { return cost_of(reals_[at], layout_); }, people);
  }

  /// Returns false if a value is missing.
  bool parse_reals() {
    const char* const start = at_;
    bool is_whole = !is_at_end_of_field();
    for (reals_.clear(); !is_at_end_of_field();) {
      double& value = reals_.emplace_back(NAN);
      const char* const stop = std::from_chars(at_, end_, value).ptr;
      at_ = stop == at_ && *at_ == '.' ? at_ + 1 : stop;
      is_whole = is_whole && !std::isnan(value);
      if (is_at_end_of_field()) break;
      if (*at_++ != ',' || is_at_end_of_field()) {
        while (!is_at_end_of_field()) ++at_;
        throw InputError(fmt::format("{} is not a list of likelihoods", shown({start, at_})));
      }
    }
    return is_whole;
  }

  const char* at_;
  const char* end_;
  std::size_t field_;
  const Layout& layout_;
  std::vector<double> reals_;
};

/// A record's PL, or else its GL.
struct Field {
  bool is_gl = true;
  std::string_view values;
  std::size_t number = 0;  ///< In text.
  BcfCursor::Shape shape{};
};

std::optional<Field> find_likelihoods(const VariantHeader& header, const VariantRecord& record) {
  std::optional<Field> found;
  if (header.is_binary) {
    BcfCursor cursor(record.samples);
    for (std::size_t field = 0; field < record.fields; ++field) {
      const int key = cursor.whole();
      const BcfCursor::Shape shape = cursor.shape();
      const std::string_view values = cursor.take(shape.bytes() * header.people);
      if (key == header.keys[0] || (key == header.keys[1] && !found))
        found = {key != header.keys[0], values, 0, shape};
    }
    return found;
  }
  const std::string_view keys = record.samples.substr(0, record.samples.find('\t'));
  const std::string_view values =
      record.samples.substr(std::min(keys.size() + 1, record.samples.size()));
  for (std::size_t start = 0, number = 0; start < keys.size(); ++number) {
    const std::string_view key = keys.substr(start, keys.find(':', start) - start);
    if (key == "PL" || (key == "GL" && !found)) found = {key == "GL", values, number};
    start += key.size() + 1;
  }
  return found;
}

void add_people(const VariantHeader& header, const Field& field, const Layout& layout,
                People& people) {
  if (!header.is_binary) {
    TextColumns(field.values, field.number, layout).add_all(header.people, people);
    return;
  }
  const auto [type, width] = field.shape;
  if (width > 0 && (type < BCF_BT_INT8 || type > BCF_BT_FLOAT || type == BCF_BT_INT64))
    throw InputError("its likelihoods are not numbers");
  (type == BCF_BT_INT8    ? add_small<std::int8_t>
   : type == BCF_BT_INT16 ? add_small<std::int16_t>
   : type == BCF_BT_INT32 ? add_binary<std::int32_t>
                          : add_binary<float>)(field.values, width, layout, people);
}

/// From 0 to 3, or else −1.
int base_of(std::string_view allele) {
  const std::size_t found =
      allele.size() == 1 ? std::string_view("ACGTacgt").find(allele[0]) : std::string_view::npos;
  return found == std::string_view::npos ? -1 : static_cast<int>(found % 4);
}
}  // namespace

void add_likelihoods(const VariantHeader& header, const VariantRecord& record,
                     maf::Estimator& estimator) {
  std::size_t others = 0;
  std::size_t other = 0;
  bool is_snp = base_of(record.alleles[0]) >= 0;
  for (std::size_t at = 1; at < record.alleles.size(); ++at) {
    const std::string_view allele = record.alleles[at];
    if (allele == "<*>" || allele == "<NON_REF>" || allele == "<X>") continue;
    ++others;
    other = at;
    is_snp = is_snp && (allele == "*" ||
                        (base_of(allele) >= 0 && base_of(allele) != base_of(record.alleles[0])));
  }
  const std::optional<Field> field = find_likelihoods(header, record);
  maf::Counts& counts = estimator.counts;
  if (!field || !is_snp || others != 1 || record.alleles[other] == "*") {
    ++(!field                 ? counts.without_likelihoods
       : is_snp && others > 1 ? counts.multiallelic
       : others == 0          ? counts.without_alt
                              : counts.not_snps);
    return;
  }
  const Layout layout{record.alleles.size(), other, estimator.options().ploidy == 2,
                      field->is_gl ? -10.0 : 1.0};
  estimator.begin_site(record.contig, record.position);
  estimator.add_pair([&](People& people) {
    add_people(header, *field, layout, people);
    return maf::Estimator::Pair{base_of(record.alleles[0]), base_of(record.alleles[other])};
  });
}
}  // namespace whorl::io
