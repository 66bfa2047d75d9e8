// Lays a report out as one HTML page.
#include <algorithm>

#include "cli/report.hpp"

namespace kiln::cli::report {
namespace {

constexpr std::size_t max_failure_rows = 200;
constexpr std::size_t max_failure_examples = 3;

constexpr char style_sheet[] = R"(
:root { color-scheme: light dark; --page: #f6f5f2; --card: #fff; --ink: #1f2328; --soft: #646b75; --line: #e3e1dc;
  --dot: #8793a3; --blue: #1f66c1; --gold: #e07b00; --red: #c22f3e; }
@media (prefers-color-scheme: dark) { :root { --page: #15171b; --card: #1e2127; --ink: #e6e8eb; --soft: #9aa3ae;
  --line: #323740; --dot: #7f8b9b; --blue: #6aa9f7; --gold: #ffa630; --red: #ff7b86; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1060px; padding: 32px 24px 64px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 4px; font-size: 30px; line-height: 1.2; }
h2 { margin: 36px 0 2px; font-size: 19px; }
p { margin: 0 0 12px; color: var(--soft); }
code, pre { font: 13px/1.5 ui-monospace, monospace; }
pre { margin: 0; }
.card { margin: 0; padding: 14px 18px; background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  overflow-x: auto; }
.tiles, .effects { display: grid; gap: 12px; margin-bottom: 12px; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); margin-top: 20px; }
.tiles b { display: block; font-size: 26px; line-height: 1.3; }
.tiles span, figcaption span, th, .more { color: var(--soft); font-size: 13px; font-weight: 400; }
.effects { grid-template-columns: repeat(auto-fill, minmax(290px, 1fr)); }
.effects .card { padding: 12px 8px 6px; }
figcaption { display: flex; justify-content: space-between; align-items: baseline; gap: 8px; padding: 0 10px; }
.setting { display: inline-block; margin: 2px 0 2px 8px; padding: 2px 10px; border-radius: 12px;
  background: var(--page); font-size: 14px; }
.notice { border-left: 4px solid var(--gold); margin-top: 12px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 6px 18px 6px 0; text-align: left; vertical-align: top; }
td { border-top: 1px solid var(--line); }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.number, .status, th { white-space: nowrap; }
.status { color: var(--red); font-weight: 600; }
.cause { white-space: pre-wrap; max-height: 15em; overflow-y: auto; min-width: 20em; }
.examples { width: 30%; min-width: 14em; }
.source { counter-reset: line; }
.source span::before { counter-increment: line; content: counter(line); display: inline-block; width: 4ch;
  margin-right: 2ch; text-align: right; color: var(--dot); }
svg { display: block; width: 100%; }
.wide svg { min-width: 640px; }
svg.range { width: 200px; margin-top: 4px; }
text { font-size: 11.5px; fill: var(--soft); }
.end { text-anchor: end; } .middle { text-anchor: middle; } .strong { fill: var(--ink); font-weight: 700; }
.grid { stroke: var(--line); } .axis { stroke: var(--dot); } .median { stroke: var(--soft); stroke-width: 2; }
.best { fill: none; stroke: var(--blue); stroke-width: 2; }
.trial { fill: var(--dot); opacity: .55; } .leader { fill: var(--blue); } .bad, .failure { fill: var(--red); }
.winner { fill: var(--gold); stroke: var(--card); stroke-width: 1.5; }
)";

std::string date_text(std::int64_t seconds) {
  constexpr std::int64_t end_of_9999 = 253'402'300'799;
  const std::chrono::seconds since_1970(std::clamp<std::int64_t>(seconds, 0, end_of_9999));
  return detail::utc_text(std::chrono::sys_seconds(since_1970)).substr(0, 16).replace(10, 1, " ") + " UTC";
}

Html tile(const std::string& figure, const std::string& meaning) {
  return {"<div class='card'><b>", figure, "</b><span>", meaning, "</span></div>"};
}

Html overview(const Summary& summary) {
  const auto& header = summary.search->header;
  const bool finished = summary.search->result.has_value();
  Html html("<h1>", header.kernel, "</h1><p>", header.device, " · ", header.platform, " · driver ",
            header.driver, "<br>", header.shape, " · seed ", header.seed, " · ", date_text(header.started),
            "</p><div class='tiles'>");
  if (summary.winner) {
    html.add(tile(duration_text(summary.winner_seconds),
                  finished ? "the winner's median time" : "the best time so far"));
    if (summary.baseline && summary.winner->seconds > 0) {
      html.add(tile(rounded_text(summary.baseline->seconds / summary.winner->seconds) + "×",
                    "the default's speed; their best trial runs took " +
                        duration_text(summary.winner->seconds) + " and " +
                        duration_text(summary.baseline->seconds)));
    }
  }
  html.add(tile(std::to_string(summary.search->trials.size()),
                "trials, of which " + std::to_string(summary.failed) + " failed"),
           tile(duration_text(summary.elapsed), "of searching"), "</div>");
  if (!summary.winner) return html.add("<div class='card notice'>No configuration has passed.</div>");
  html.add("<div class='card'><b>", std::string(finished ? "Winner" : "Best so far"), "</b> ");
  for (const auto& [name, value, label] : summary.winner->configuration.settings()) {
    html.add("<code class='setting'>", name, " = <b>", label.empty() ? std::to_string(value) : label,
             "</b></code>");
  }
  html.add("</div>");
  if (!finished)
    html.add("<div class='card notice'>This search has not ended. Run it again to resume it.</div>");
  return html;
}

Html finalists_section(const std::vector<Finalist>& finalists) {
  Html html(
      "<h2>Finalists</h2><p>The fastest, measured again in turns. The spread is the distance between the "
      "quartiles, over the median.</p><div class='card'><table><tr><th>Configuration<th class='number'>Median"
      "<th class='number'>Spread<th class='number'>Runs<th class='number'>Fastest<th><th>Slowest");
  for (const Finalist& finalist : finalists) {
    html.add("<tr><td class='examples'><code>", finalist.configuration.to_string(),
             "</code><td class='number'>", duration_text(finalist.median), "<td class='number'>",
             100 * finalist.spread, "%<td class='number'>", finalist.runs, "<td class='number'>",
             duration_text(finalist.fastest), "<td width='200'>", range_chart(finalists, finalist), "<td>",
             duration_text(finalist.slowest));
  }
  return html.add("</table></div>");
}

Html effects_section(const Summary& summary) {
  Html html(
      "<h2>Each parameter's effect</h2><p>A large dot is a value's best time, and a bar its median. The "
      "factor is the worst value's best time over the best value's. A guided search tries poor values "
      "seldom, so it may overstate their cost.</p><div class='effects'>");
  for (const Effect& effect : summary.effects) {
    html.add("<figure class='card'><figcaption><b>", effect.parameter, "</b><span>",
             rounded_text(effect.ratio), "×</span></figcaption>", effect_chart(summary, effect), "</figure>");
  }
  return html.add("</div>");
}

Html failures_section(const std::vector<Failure>& failures) {
  Html html("<h2>Failures</h2>");
  if (failures.empty()) return {html, "<p>None.</p>"};
  html.add(
      "<p>Grouped by cause, the commonest first.</p><div class='card'><table><tr><th>Outcome"
      "<th class='number'>Trials<th>Cause<th>Configurations");
  for (std::size_t row = 0; row < std::min(failures.size(), max_failure_rows); ++row) {
    const Failure& failure = failures[row];
    html.add("<tr><td class='status'>", to_string(failure.status), "<td class='number'>",
             failure.trials.size(), "<td><pre class='cause'>", failure.cause, "</pre><td class='examples'>");
    for (std::size_t i = 0; i < failure.trials.size(); ++i) {
      if (i == max_failure_examples) {
        html.add("<details><summary class='more'>", failure.trials.size() - i, " more</summary>");
      }
      html.add("<code>", failure.trials[i]->configuration.to_string(), "</code><br>");
    }
    if (failure.trials.size() > max_failure_examples) html.add("</details>");
  }
  html.add("</table>");
  if (failures.size() > max_failure_rows) {
    html.add("<span class='more'>", failures.size() - max_failure_rows,
             " more causes are listed by --json.</span>");
  }
  return html.add("</div>");
}

Html source_section(const std::string& source) {
  Html html(
      "<h2>The winner's source</h2><p>The OpenCL C that the driver was given.</p><pre class='card source'>");
  for (const std::string_view line : detail::split_lines(source)) html.add("<span></span>", line, "\n");
  return html.add("</pre>");
}

}  // namespace

std::string page(const Summary& summary) {
  Html html(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">"
      "<title>Tuning ",
      summary.search->header.kernel, "</title><style>", style_sheet, "</style></head>\n<body>",
      overview(summary), "\n");
  if (summary.winner) {
    html.add(
        "<h2>Best time against trials</h2><p>Each dot is a trial, the line is the best so far, and the "
        "winner is orange. Point at a dot for its configuration.</p><div class='card wide'>",
        progress_chart(summary), "</div>\n", effects_section(summary), "\n");
  }
  if (const auto& result = summary.search->result; result && !result->finalists.empty()) {
    html.add(finalists_section(result->finalists), "\n");
  }
  html.add(failures_section(summary.failures), "\n");
  if (!summary.source.empty()) html.add(source_section(summary.source), "\n");
  return html.add("</body></html>\n").text();
}

}  // namespace kiln::cli::report
