#include "whorl/report/map_view.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "whorl/learn/maps/sample.hpp"

namespace whorl::report {
namespace {
constexpr std::size_t most_dots = 20'000;
constexpr std::size_t cells = 400;
constexpr std::string_view grey = "#b0b7c3";

// Positions are fractions of the map's square. The view is a zoom, and the fraction at its middle.
constexpr const char* script = R"(
const map = document.getElementById("map"), tip = document.getElementById("tip");
const data = map.dataset, pen = map.getContext("2d");
const dots = data.dots.split(" ").map(Number), colours = data.colours.split(" ");
const labels = data.labels.split("\n"), count = dots.length / 3;
const cells = Math.sqrt(data.density.length), density = document.createElement("canvas");
if (cells) {
  density.width = density.height = cells;
  const image = new ImageData(cells, cells);
  for (let at = 0; at < cells * cells; ++at)
    image.data.set([45, 55, 72, (data.density.charCodeAt(at) - 97) * 9], 4 * at);
  density.getContext("2d").putImageData(image, 0, 0);
}
let zoom = 1, x = .5, y = .5, held = null;
const unit = () => zoom * .94 * Math.min(map.clientWidth, map.clientHeight);
const across = u => map.clientWidth / 2 + (u - x) * unit();
const down = v => map.clientHeight / 2 + (v - y) * unit();
const showsDots = () => !cells || data.coloured == 1 || zoom >= 3;
function draw() {
  map.width = map.clientWidth * devicePixelRatio;
  map.height = map.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.globalAlpha = showsDots() ? .45 : 1;
  if (cells) pen.drawImage(density, across(0), down(0), unit(), unit());
  const radius = Math.min(5, Math.max(1, 60 / Math.sqrt(count)) * Math.sqrt(zoom));
  pen.globalAlpha = .8;
  for (let at = 0; showsDots() && at < dots.length; at += 3) {
    pen.fillStyle = colours[dots[at + 2]];
    pen.beginPath();
    pen.arc(across(dots[at]), down(dots[at + 1]), radius, 0, 7);
    pen.fill();
  }
  pen.globalAlpha = 1;
  pen.fillStyle = "#4a5568";
  const bar = +(100 / unit() * data.span).toPrecision(1);
  pen.fillRect(10, map.clientHeight - 10, bar / data.span * unit(), 2);
  pen.font = "12px system-ui";
  pen.fillText(bar, 10, map.clientHeight - 15);
  if (count > 40) return;
  labels.forEach((label, at) => pen.fillText(label.split("\t")[0], across(dots[3 * at]) + 7, down(dots[3 * at + 1]) + 4));
}
function zoomBy(factor, right = 0, below = 0) {
  const before = unit();
  zoom = Math.min(2000, Math.max(1, zoom * factor));
  x = zoom == 1 ? .5 : x + right / before - right / unit();
  y = zoom == 1 ? .5 : y + below / before - below / unit();
  tip.hidden = true;
  draw();
}
map.onwheel = event => {
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.25 : .8, event.offsetX - map.clientWidth / 2, event.offsetY - map.clientHeight / 2);
};
map.onpointermove = event => {
  if (held && event.buttons) {
    x -= (event.clientX - held.clientX) / unit();
    y -= (event.clientY - held.clientY) / unit();
    held = event;
    draw();
  }
  let best = -1, least = 12;
  for (let at = 0; at < count; ++at) {
    const gap = Math.hypot(across(dots[3 * at]) - event.offsetX, down(dots[3 * at + 1]) - event.offsetY);
    if (gap < least) [best, least] = [at, gap];
  }
  tip.hidden = best < 0;
  if (best < 0) return;
  tip.textContent = labels[best].replace("\t", ": ");
  tip.style.left = Math.max(0, Math.min(event.offsetX + 12, map.clientWidth - tip.offsetWidth)) + "px";
  tip.style.top = event.offsetY + 14 + "px";
};
map.onpointerdown = event => map.onpointermove(held = event);
map.onpointerleave = () => { held = null; tip.hidden = true; };
for (const button of document.querySelectorAll("button")) button.onclick = () => zoomBy(+button.value);
(onresize = draw)();
)";

struct Colouring {
  std::vector<std::string> colours;
  std::vector<std::size_t> of_dots;
  Html legend;
};

Html swatch(std::string_view colour, std::string_view text) {
  return html(R"(<span><span class="swatch" style="background:{}"></span>{}</span>)", colour, text);
}

/// From dark blue by green to yellow.
std::string shade(double fraction) {
  constexpr std::array<std::array<double, 3>, 4> stops{
      {{60, 20, 110}, {40, 110, 150}, {50, 175, 120}, {235, 205, 30}}};
  const auto first = std::min<std::size_t>(static_cast<std::size_t>(3 * fraction), 2);
  const auto part = [&](std::size_t channel) {
    return std::lround(std::lerp(stops.at(first).at(channel), stops.at(first + 1).at(channel),
                                 3 * fraction - static_cast<double>(first)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", part(0), part(1), part(2));
}

/// Shades go by rank, so that outliers don't take them all.
Colouring by_number(std::span<const double> numbers, std::span<const double> sorted) {
  constexpr std::size_t shades = 33;
  Colouring colouring;
  for (std::size_t index = 0; index < shades; ++index) {
    colouring.colours.push_back(shade(static_cast<double>(index) / (shades - 1)));
    if (index % 8 == 0)
      colouring.legend += swatch(colouring.colours.back(),
                                 rounded(sorted[index * (sorted.size() - 1) / (shades - 1)]));
  }
  colouring.colours.emplace_back(grey);
  for (const double number : numbers) {
    const auto below =
        static_cast<std::size_t>(std::ranges::lower_bound(sorted, number) - sorted.begin());
    colouring.of_dots.push_back(std::isfinite(number) ? below * shades / sorted.size() : shades);
  }
  return colouring;
}

Colouring colouring_of(std::span<const std::string> tags) {
  constexpr std::size_t most_kinds = 20;
  std::map<std::string_view, std::size_t> counts;
  std::vector<double> numbers;
  std::vector<double> sorted;
  for (const std::string& tag : tags) {
    ++counts[tag];
    double number = NAN;
    if (std::from_chars(tag.data(), tag.data() + tag.size(), number).ptr != tag.data() + tag.size())
      number = NAN;
    numbers.push_back(number);
    if (std::isfinite(number)) sorted.push_back(number);
  }
  std::ranges::sort(sorted);
  if (counts.size() > most_kinds &&
      10 * (sorted.size() + counts[""] + counts["NA"]) >= 9 * tags.size() && !sorted.empty())
    return by_number(numbers, sorted);
  std::vector<std::string_view> kinds;
  for (const auto& [tag, count] : counts) {
    if (count > 0) kinds.push_back(tag);
  }
  const bool has_more = kinds.size() > most_kinds;
  std::ranges::stable_sort(kinds, std::greater(),
                           [&](std::string_view tag) { return counts[tag]; });
  kinds.resize(std::min(kinds.size(), most_kinds));
  std::ranges::sort(kinds, {}, [&](std::string_view tag) {
    return std::pair(sorted.size() == tags.size() ? tag.size() : 0, tag);
  });
  Colouring colouring;
  for (const std::string_view kind : kinds)
    colouring.legend += swatch(colouring.colours.emplace_back(colour(colouring.colours.size())),
                               kind.empty() ? "empty" : kind);
  colouring.colours.emplace_back(grey);
  if (has_more) colouring.legend += swatch(grey, "others");
  for (const std::string& tag : tags)
    colouring.of_dots.push_back(std::ranges::find(kinds, tag) - kinds.begin());
  return colouring;
}

/// Collective. The same rows are picked from any runs of as many.
template <class Value>
auto picked(Cluster& cluster, std::size_t own_rows, const Value& value_of) {
  const maps::Sample sample(cluster, own_rows, most_dots, 0);
  std::vector<decltype(value_of(0, 0))> values;
  for (std::size_t place = sample.own.begin; place < sample.own.end; ++place)
    values.push_back(value_of(sample.own_row_at(place), sample.row_at(place)));
  return cluster.concatenate(values);
}

std::vector<std::string> picked_texts(Cluster& cluster, const Texts& texts) {
  return picked(cluster, texts.size(),
                [&](std::size_t row, std::size_t) { return shortened(trimmed(texts[row]), 40); });
}
}  // namespace

MapView::MapView(Cluster& cluster, MatrixView<const double> positions, const Texts& labels,
                 const Texts& tags, std::string tag_name)
    : rows_(cluster.place(positions.rows()).total),
      dims_(positions.columns()),
      labels_(picked_texts(cluster, labels)),
      tags_(picked_texts(cluster, tags)),
      tag_name_(std::move(tag_name)) {
  for (std::size_t dim = 0; dim < std::min<std::size_t>(dims_, 2); ++dim) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (std::size_t row = 0; row < positions.rows(); ++row) {
      low = std::min(low, positions.row(row)[dim]);
      high = std::max(high, positions.row(row)[dim]);
    }
    low = cluster.allreduce(low, Min{});
    high = cluster.allreduce(high, Max{});
    center_.at(dim) = (low + high) / 2;
    span_ = std::max(span_, high - low);
  }
  if (span_ == 0) span_ = 1;
  dots_ = picked(cluster, positions.rows(),
                 [&](std::size_t row, std::size_t) { return fraction_of(positions.row(row)); });
  if (labels_.empty())
    labels_ = picked(cluster, positions.rows(),
                     [](std::size_t, std::size_t row) { return fmt::format("row {}", row + 1); });
  if (rows_ <= most_dots) return;
  density_.resize(cells * cells);
  const auto cell = [](double fraction) {
    return std::min(static_cast<std::size_t>(fraction * cells), cells - 1);
  };
  for (std::size_t row = 0; row < positions.rows(); ++row) {
    const auto [across, down] = fraction_of(positions.row(row));
    ++density_[cell(down) * cells + cell(across)];
  }
  cluster.allreduce_each(std::span(density_), Sum{});
}

Point MapView::fraction_of(std::span<const double> position) const {
  return {std::clamp(0.5 + (position[0] - center_[0]) / span_, 0.0, 1.0),
          std::clamp(0.5 - (dims_ > 1 ? position[1] - center_[1] : 0) / span_, 0.0, 1.0)};
}

void MapView::add_to(Page& page) const {
  const Colouring colouring =
      tags_.empty() ? Colouring{{std::string(colour(0))}, std::vector<std::size_t>(dots_.size())}
                    : colouring_of(tags_);
  std::vector<std::string> dots;
  Html labels;
  for (std::size_t dot = 0; dot < dots_.size(); ++dot) {
    dots.push_back(
        fmt::format("{:.5f} {:.5f} {}", dots_[dot][0], dots_[dot][1], colouring.of_dots[dot]));
    labels += html("{}{}", Html{dot == 0 ? "" : "\n"}, labels_[dot]);
    if (!tags_.empty()) labels += html("\t{}", tags_[dot]);
  }
  std::string density;
  const double densest = density_.empty() ? 0 : std::log1p(std::ranges::max(density_));
  for (const std::int64_t count : density_)
    density += static_cast<char>('a' + std::ceil(25 * (std::log1p(count) / densest)));
  const std::string caption = fmt::format(
      "{}{}{} Scroll to zoom, drag to move, and point at a dot for its row.",
      dims_ > 2 ? "The first two dimensions. " : "",
      density_.empty() ? fmt::format("All {} rows.", grouped(rows_))
                       : fmt::format("The shade is the density of all {} rows, on a log scale. A "
                                     "sample of {} are dots{}.",
                                     grouped(rows_), grouped(dots_.size()),
                                     tags_.empty() ? ", which appear as you zoom in" : ""),
      tags_.empty() ? "" : fmt::format(" Coloured by {}.", shortened(tag_name_, 80)));
  const Html view = html(
      R"(<div class="legend">{}</div><div class="map"><canvas id="map" role="img" aria-label="the map" data-span="{}" data-coloured="{}")"
      R"( data-colours="{}" data-dots="{}" data-labels="{}" data-density="{}"></canvas><div id="tip" hidden></div></div>)"
      R"(<button value="2">Zoom in</button> <button value=".5">Zoom out</button> <button value="0">Show all</button>)"
      R"(<noscript><p>The map needs scripts.</p></noscript>)",
      colouring.legend, span_, tags_.empty() ? 0 : 1,
      fmt::to_string(fmt::join(colouring.colours, " ")), fmt::to_string(fmt::join(dots, " ")),
      labels, density);
  page.add_section("The map", "", Page::card({}, caption, view, true));
  page.set_script(script);
}
}  // namespace whorl::report
