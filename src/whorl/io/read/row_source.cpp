#include "whorl/io/read/row_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "whorl/core/error.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl::io {
namespace {
// Lets batches pass one at a time, in order, and keeps the first error in that order.
class Turnstile {
 public:
  void pass(std::size_t batch, const std::function<void()>& action) {
    std::unique_lock lock(mutex_);
    advanced_.wait(lock, [&] { return turn_ == batch || failure_; });
    if (failure_) return;
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
      failed_ = true;
    }
    ++turn_;
    advanced_.notify_all();
  }

  [[nodiscard]] bool failed() const { return failed_; }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::size_t turn_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};
}  // namespace

void RowBatch::reset(std::size_t new_rows, std::size_t new_width) {
  rows = new_rows;
  width = new_width;
  values.resize(rows * width);
  ids.clear();
  dropped_rows = 0;
}

bool for_each_batch(const Context& context, RowSource& source, std::size_t most,
                    const std::function<void(RowBatch&, const TakeTurn&)>& consume) {
  const Threads& threads = context.threads();
  std::timed_mutex source_mutex;
  std::size_t issued = 0;
  bool exhausted = false;
  Turnstile turnstile;
  threads.for_each(threads.count(), [&](std::size_t, std::size_t thread) {
    RowBatch batch{.thread = thread};
    while (!turnstile.failed()) {
      std::unique_lock lock(source_mutex, std::defer_lock);
      // While another thread waits for a pipe, this may be the only one that hears of a stop.
      while (!lock.try_lock_for(std::chrono::milliseconds(100)))
        std::ignore = context.is_asked_to_stop();
      // This stays set if the source ends or throws.
      if (issued == most || std::exchange(exhausted, true)) return;
      const std::size_t number = issued++;
      bool had_turn = false;
      try {
        const BatchTask task = source.next();
        if (!task) return;
        exhausted = false;
        lock.unlock();
        task(batch);
        consume(batch, [&](const std::function<void()>& in_order) {
          had_turn = true;
          turnstile.pass(number, in_order);
        });
      } catch (...) {
        if (had_turn) throw;
        turnstile.pass(number, [] { throw; });
      }
    }
  });
  turnstile.rethrow();
  return !exhausted;
}

bool are_fit(std::span<const double> values, const Request& request) {
  return primitives::detail::vectorised([&] { return all_finite(values); }) ||
         (request.options.keep_missing &&
          std::ranges::none_of(values, [](double value) { return std::isinf(value); }));
}

void screen(RowBatch& batch, const Request& request,
            const std::function<std::string(std::size_t, std::size_t)>& describe) {
  if (are_fit(batch.values, request)) return;
  const bool may_miss = request.options.drop_missing || request.options.keep_missing;
  const MatrixView<double> matrix(batch.values.data(), batch.rows, batch.width);
  const MatrixView ids(batch.ids.data(), batch.rows, batch.ids.size() / batch.rows);
  std::size_t kept = 0;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const auto values = matrix.row(row);
    const auto fault = std::ranges::find_if(values, [&](double value) {
      return std::isinf(value) || (std::isnan(value) && !may_miss);
    });
    if (fault != values.end()) {
      throw InputError(
          describe(row, static_cast<std::size_t>(fault - values.begin())) +
          (std::isnan(*fault)
               ? request.advice("--drop-missing leaves out such rows, and --columns picks columns")
               : ""));
    }
    if (!all_finite<double>(values)) continue;
    if (kept != row) {
      std::ranges::copy(values, matrix.row(kept).begin());
      std::ranges::move(ids.row(row), ids.row(kept).begin());
    }
    ++kept;
  }
  batch.dropped_rows = batch.rows - kept;
  batch.rows = kept;
  batch.values.resize(kept * batch.width);
  batch.ids.resize(kept * ids.columns());
}

std::optional<std::pair<std::size_t, std::string>> find_empty_label(const RowBatch& batch,
                                                                    const Request& request) {
  if (request.roles.empty()) return std::nullopt;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const std::string* cell = batch.ids.data() + row * (batch.ids.size() / batch.rows);
    for (const Request::Role& role : request.roles) {
      if (role.is_text && trimmed(*cell++).empty() && !role.may_be_empty)
        return {{row, role.noun + " is missing"}};
    }
  }
  return std::nullopt;
}

void screen_binary(RowBatch& batch, const Request& request, const Schema& schema,
                   std::span<const std::size_t> columns, std::size_t first_row) {
  if (const auto fault = find_empty_label(batch, request))
    throw InputError(fmt::format("row {}: {}", first_row + fault->first + 1, fault->second));
  screen(batch, request, [&](std::size_t row, std::size_t column) {
    const double value = batch.values[row * batch.width + column];
    const std::string cause =
        std::isnan(value) ? "the value is missing (NaN or null)"
                          : fmt::format("{} is infinite{}", value, request.advice_on_infinity());
    return fmt::format("row {}, column {}: {}", first_row + row + 1,
                       shown(schema.columns[columns[column]].name), cause);
  });
}
}  // namespace whorl::io
