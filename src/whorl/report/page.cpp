#include "whorl/report/page.hpp"

#include "whorl/core/version.hpp"

namespace whorl::report {
namespace {
constexpr const char* style = R"(
*{box-sizing:border-box}
body{margin:0 auto;padding:24px 16px 48px;max-width:1120px;background:#f7f8fa;color:#1a202c;
  font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:26px;line-height:1.2;margin:0 0 16px}
h2{font-size:19px;margin:32px 0 4px}
h3{font-size:15px;margin:0}
p{margin:0 0 10px;color:#4a5568;max-width:80ch}
dl{display:flex;flex-wrap:wrap;gap:10px 36px;margin:0}
dt{color:#4a5568;font-size:13px}
dd{margin:0;font-size:21px;font-weight:600}
.cards{display:grid;gap:12px;grid-template-columns:repeat(auto-fit,minmax(min(100%,320px),1fr))}
.card,pre{background:#fff;border:1px solid #e2e8f0;border-radius:8px;padding:14px;break-inside:avoid}
.card p{font-size:13px}
pre{white-space:pre-wrap;font-size:13px;margin:0 0 10px}
figure{margin:0}
.axis{font-size:12px;color:#4a5568}
.across{text-align:center}
.plot{margin:10px 16px 22px}
.low{height:170px}
.middle{height:240px}
.tall{height:min(520px,90vw)}
.plot>svg{display:block;width:100%;height:100%}
svg{overflow:visible}
text{font-size:12px;fill:#4a5568}
line{stroke:#edf0f4}
line.base{stroke:#a0aec0}
polyline,path{fill:none;vector-effect:non-scaling-stroke;stroke-linecap:round;stroke-linejoin:round;stroke-width:2}
.knots{stroke-width:6}
.dots{stroke-width:4;stroke-opacity:.75}
.strokes{stroke-width:3;stroke-opacity:.7}
.few{stroke-width:7}
circle{fill:#fff;stroke-width:2.5}
.tag{text-anchor:middle;font-size:11px;font-weight:700;fill:#1a202c}
.swatch{display:inline-block;width:11px;height:11px;border-radius:50%;margin-right:6px}
table{width:100%;border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}
th{font-weight:400;color:#4a5568}
th,td{padding:2px 0 2px 8px;text-align:right;white-space:nowrap}
th:first-child,td:first-child{padding-left:0;text-align:left;width:100%}
td:first-child{white-space:normal}
.signed{width:44px;height:10px}
td span{display:inline-block;min-width:2.7em}
ul.card{margin:0;padding-left:32px}
summary{cursor:pointer;margin:8px 0 4px;font-size:13px;color:#2b6cb0}
.wide{grid-column:1/-1}
.sheet,.graph{overflow-x:auto}
.sheet{padding-right:4px}
.sheet table{width:auto;min-width:min(100%,640px)}
.sheet :is(th,td){width:auto;padding:3px 0 3px 14px;white-space:nowrap;border-bottom:1px solid #edf0f4}
.sheet :is(th,td):first-child{padding-left:0}
.sheet .name{text-align:left}
mark{background:#fde3d9;color:#9c2a00;font-weight:600;border-radius:3px;padding:1px 3px;margin:0 -3px}
.graph svg{display:block;margin:auto}
.graph text{text-anchor:middle;font-size:13px;fill:#1a202c}
.graph .title{font-size:14px;font-weight:600}
.graph rect{fill:#fff}
.graph .node{fill:#eaf1fb;stroke:#2b6cb0;stroke-width:1.5}
.graph .minor{fill:#fff;stroke-dasharray:4 3}
.graph path{vector-effect:none}
.map{position:relative;margin:6px 0}
#map{display:block;width:100%;height:min(680px,88vw);border:1px solid #edf0f4;touch-action:none;cursor:crosshair}
#tip{position:absolute;width:max-content;max-width:100%;pointer-events:none;background:#1a202c;color:#fff;font-size:13px;padding:2px 7px;border-radius:4px}
.legend{display:flex;flex-wrap:wrap;gap:2px 16px;font-size:13px}
@media print{body{background:#fff}*{print-color-adjust:exact}}
)";
}  // namespace

Page::Page(std::string title, const Figures& figures) : title_(std::move(title)) {
  Html list;
  for (const auto& [name, value] : figures)
    list += html("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
  body_ = html("<h1>{}</h1>\n<dl>{}</dl>\n", title_, list);
}

Html Page::card(const Html& heading, std::string_view caption, const Html& content, bool is_wide) {
  return html("<div class=\"card{}\"><h3>{}</h3><p>{}</p>{}</div>\n", is_wide ? " wide" : "",
              heading, caption, content);
}

void Page::add_section(std::string_view heading, std::string_view caption, const Html& cards) {
  body_ += html("<section><h2>{}</h2><p>{}</p>\n<div class=\"cards\">{}</div></section>\n", heading,
                caption, cards);
}

std::string Page::finish(std::string_view command) const {
  constexpr std::size_t longest_command = 20'000;
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}<section><h2>Command</h2><pre>{}</pre><p>Made by Whorl {}.</p></section>
{}</body>
</html>
)",
              Html{script_ == nullptr ? "" : "; script-src 'unsafe-inline'"}, title_, Html{style},
              body_, shortened(command, longest_command), version(),
              script_ == nullptr ? Html() : html("<script>{}</script>\n", Html{script_}))
      .markup;
}
}  // namespace whorl::report
