// What a score, the estimate that the wide search works with, proves about a true distance.
// Included once per instruction set.
#if defined(WHORL_KMEANS_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_KMEANS_SCORES_INL
#undef WHORL_KMEANS_SCORES_INL
#else
#define WHORL_KMEANS_SCORES_INL
#endif

#include "whorl/learn/kmeans/codebook.hpp"
#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
/// With x and c the rounded point and center, a score is |c|² − 2 x·c: their squared distance less
/// |x|². The true vectors lie within their errors of x and c. A center's error is at most
/// relative_error × |c|, and |c| ≤ |x| + |x − c|, so a far center doesn't loosen the bounds on near
/// ones. Each lane is one point.
template <class Tag>
class Scores {
 public:
  using Vector = hn::Vec<Tag>;

  HWY_INLINE Scores(const Codes& points, std::size_t first, const Codebook& codebook)
      : relative_error_(codebook.relative_error + 0x1p-18F),
        largest_norm_(codebook.largest_norm * (1 + 0x1p-18F)),
        squared_norm_(hn::LoadU(Tag{}, &points.squared_norms[first])),
        norm_(hn::Sqrt(squared_norm_)),
        error_(hn::LoadU(Tag{}, &points.errors[first]) + all(Frame::underflow)),
        slack_(hn::MulAdd(norm_, all(relative_error_), error_ + all(Frame::underflow))) {}

  /// The true distance is at most this.
  [[nodiscard]] HWY_INLINE Vector upper(Vector score) const {
    const auto square = hn::MulAdd(squared_norm_, all(1 + cancellation), score);
    return hn::MulAdd(root(square), all(1 + relative_error_), slack_);
  }

  /// The true distance is at least this.
  [[nodiscard]] HWY_INLINE Vector lower(Vector score) const {
    const auto square = hn::MulAdd(squared_norm_, all(1 - cancellation), score);
    return hn::MulSub(root(square), all(1 - relative_error_), slack_);
  }

  /// No center within the true `distance` has a higher score than this.
  [[nodiscard]] HWY_INLINE Vector highest_within(Vector distance) const {
    const auto gap = rounded_gap(distance);
    return hn::NegMulAdd(squared_norm_, all(1 - cancellation), gap * gap);
  }

  /// No center that is truly as near as one with the score `best` has a higher score than this.
  /// It is much tighter than upper() and lower(), as the point's error is common to both scores.
  [[nodiscard]] HWY_INLINE Vector highest_rival(Vector best) const {
    const auto gap = rounded_gap(upper(best));
    const auto center_norm = hn::Min(all(largest_norm_), norm_ + gap);
    const auto center_error = hn::MulAdd(center_norm, all(relative_error_), all(Frame::underflow));
    const auto from_center = center_error * (gap + gap + center_error);
    const auto from_point = (error_ + error_) * (hn::Min(center_norm, gap) + center_error);
    const auto from_floats = center_norm * (center_norm + norm_ + norm_) * all(0x1p-21F);
    // From very far away, scores tell centers apart that squared_distance() finds tied.
    const auto from_doubles = gap * gap * all(0x1p-34F);
    return hn::MulAdd(from_center + from_point + from_floats + from_doubles, all(2.02F), best);
  }

 private:
  /// Bounds, relative to |x|², what float32 loses in |x|² + score when the two nearly cancel.
  static constexpr float cancellation = 0x1p-18F;

  HWY_INLINE static Vector all(float value) { return hn::Set(Tag{}, value); }
  HWY_INLINE static Vector root(Vector square) { return hn::Sqrt(hn::Max(square, all(0))); }

  /// Bounds |x − c| for a center within the true `distance`.
  [[nodiscard]] HWY_INLINE Vector rounded_gap(Vector distance) const {
    return (distance + slack_) * all(1 + 2 * relative_error_);
  }

  float relative_error_;
  float largest_norm_;
  Vector squared_norm_;
  Vector norm_;
  Vector error_;
  Vector slack_;
};

/// One point's scores with some centers. `factor` is −2 times the point's step.
template <class Tag, class Dots>
HWY_INLINE auto score_of(Tag tag, Dots dots, float factor, const float* center_steps,
                         const float* center_squared_norms) {
  const auto scaled = hn::Mul(hn::ConvertTo(tag, dots), hn::LoadU(tag, center_steps));
  return hn::MulAdd(scaled, hn::Set(tag, factor), hn::LoadU(tag, center_squared_norms));
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
