#include "whorl/precision_arrays/array.hpp"

#include <fmt/format.h>

#include "whorl/core/error.hpp"
#include "whorl/precision_arrays/engine.hpp"

namespace whorl::precision {
namespace detail {
void require_alike(Processor processor, std::initializer_list<ConstView> views) {
  for (const ConstView& view : views) {
    if (view.format != views.begin()->format) {
      throw UsageError(fmt::format("one array has {} bits and another {}, in another format",
                                   views.begin()->format.bits, view.format.bits));
    }
    if (view.is_on_gpu != (processor.gpu != nullptr)) {
      throw UsageError(view.is_on_gpu ? "an array is on the GPU, and must be downloaded first"
                                      : "an array is on the host, and must be uploaded first");
    }
  }
}

void require_size(std::size_t size, std::size_t expected) {
  if (size != expected)
    throw UsageError(fmt::format("an array has {} numbers, and needs {}", size, expected));
}

ConstView spread_to(std::size_t size, ConstView operand) {
  if (operand.size == 1) return operand.part(0, size, 0);
  require_size(operand.size, size);
  return operand;
}

void copy_words(ConstView from, View to) {
  // Runs are short enough to stay in the cache from their first word to their last.
  constexpr std::size_t run = 64;
  for (std::size_t first = 0; first < to.size; first += run) {
    const std::size_t end = std::min(to.size, first + run);
    for (int word = 0; word < to.format.words(); ++word) {
      for (std::size_t item = first; item < end; ++item)
        std::memcpy(to.at(item) + word * to.word_step, from.at(item) + word * from.word_step, 8);
    }
  }
}
}  // namespace detail

std::size_t Array::plane_words(std::size_t size) {
  constexpr std::size_t line = 8;
  constexpr std::size_t page = 512;
  return size < page ? size : round_up(size, page) + 9 * line;
}

Array::Array(Processor processor, Format format, std::size_t size) : view_{format, size} {
  const bool has_planes = format.terms > 0 || processor.gpu != nullptr;
  if (size > (std::size_t{1} << 56) / format.words())
    throw Error(fmt::format("{} numbers of {} bits fit in no memory", size, format.bits));
  const std::size_t words = (has_planes ? plane_words(size) : size) * format.words();
  view_.item_step = has_planes ? 1 : format.words();
  view_.word_step = has_planes ? static_cast<std::ptrdiff_t>(plane_words(size)) : 1;
  view_.is_on_gpu = processor.gpu != nullptr;
  if (view_.is_on_gpu) {
    on_gpu_ = {*processor.gpu, words};
    view_.words = on_gpu_.data();
    if (words > 0) processor.gpu->clear(view_.words, 8 * words);
  } else {
    on_host_ = Buffer<std::uint64_t>(words);
    view_.words = on_host_.data();
  }
}

namespace {
/// On the host, with the layout of `planes`.
View planes_in(Buffer<std::uint64_t>& room, ConstView planes) {
  room = Buffer<std::uint64_t>(planes.word_step * planes.format.words());
  return {planes.format, planes.size, room.data(), 1, planes.word_step};
}
}  // namespace

Array upload(Gpu& gpu, ConstView numbers) {
  if (numbers.is_on_gpu) throw UsageError("the array to upload is on the GPU already");
  Array array(gpu, numbers.format, numbers.size);
  Buffer<std::uint64_t> room;
  detail::copy_words(numbers, planes_in(room, array));
  gpu.upload(std::as_bytes(std::span(room)), array.view().words);
  return array;
}

void download(Gpu& gpu, ConstView from, View to) {
  ConstView target = to;
  target.is_on_gpu = !to.is_on_gpu;
  detail::require_alike(gpu, {from, target});
  detail::require_size(to.size, from.size);
  Array packed(gpu, from.format, from.size);
  apply(gpu, Operation::copy, from, packed);
  Buffer<std::uint64_t> room;
  const View planes = planes_in(room, packed);
  gpu.download(packed.view().words, std::as_writable_bytes(std::span(room)));
  detail::copy_words(planes, to);
}
}  // namespace whorl::precision
