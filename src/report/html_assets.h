#pragma once

// The fixed parts of the HTML report.

#include <string_view>

namespace caulk::report {

inline constexpr std::string_view kHtmlStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5b6577;
  --line: #dfe3ea; --error: #c62f3e; --warning: #a86400; --note: #4c74b0; --sound: #1d7f4e; }
@media (prefers-color-scheme: dark) { :root { --page: #14171d; --card: #1d222b; --ink: #e5e9f0;
  --soft: #9aa5b8; --line: #323a48; --error: #ff7b86; --warning: #e8ae4a; --note: #86abe6;
  --sound: #56c98f; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1200px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; } h2 { margin: 0 0 10px; font-size: 16px; } p { margin: 4px 0; }
header, section { margin-bottom: 16px; padding: 16px 20px; background: var(--card);
  border: 1px solid var(--line); border-radius: 8px; min-width: 0; }
header { border-left: 6px solid var(--tone, var(--soft)); }
.error, .damaged { --tone: var(--error); } .warning, .incomplete { --tone: var(--warning); }
.note { --tone: var(--note); } .sound { --tone: var(--sound); }
b { color: var(--tone); } h1 b { text-transform: uppercase; margin-right: 8px; }
small, .soft { color: var(--soft); } code { font: 12px/1.5 ui-monospace, monospace; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr));
  gap: 0 16px; }
.bar { display: grid; grid-template-columns: 40% 1fr 70px; gap: 8px; align-items: center;
  width: 100%; padding: 2px 4px; border: 0; border-radius: 4px; background: none; color: inherit;
  font: inherit; text-align: left; }
button.bar { cursor: pointer; } button.bar:hover, .bar[aria-pressed=true] { background: var(--line); }
.bar code { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.bar[data-by=snapshot] { grid-template-columns: 60% 1fr 70px; }
.bar div { min-width: 0; } .bar div > * { display: block; }
.command { padding: 2px 6px; border-radius: 4px; background: var(--page); user-select: all; }
.bar span { display: flex; height: 12px; } .bar i { background: var(--tone); min-width: 2px; }
.bar > small { text-align: right; }
.strip { display: flex; flex-wrap: wrap; gap: 3px; margin: 8px 0; }
.strip i { width: 16px; height: 16px; border-radius: 3px; background: var(--tone); }
details { padding: 6px 0; border-top: 1px solid var(--line); } summary { cursor: pointer; }
details p { margin-left: 16px; }
.filters { display: flex; flex-wrap: wrap; gap: 8px; } .filters input { flex: 1 1 240px; }
input, select, #more, #clear { padding: 6px 10px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--page); color: inherit; font: inherit; }
table { width: 100%; margin: 8px 0; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 6px 12px 6px 0; border-top: 1px solid var(--line); text-align: left;
  vertical-align: top; }
td > * { display: block; }
)css";

inline constexpr std::string_view kHtmlFindings = R"html(
<section><h2>Findings</h2>
<div class="filters">
<input id="search" type="search" aria-label="Search" placeholder="Search files, columns and messages">
<select id="severity" aria-label="Severity"><option value="">Any severity</option></select>
<select id="name" aria-label="Kind"><option value="">Any kind</option></select>
<select id="fix" aria-label="Fix"><option value="">Any fix</option></select>
<button id="clear">Clear</button>
</div>
<p id="status" class="soft" role="status"></p>
<noscript><p>The list needs JavaScript. <code>--output json</code> has the same findings.</p></noscript>
<table><thead><tr><th style="width:22%">Finding<th style="width:40%">Where<th>What</thead>
<tbody id="rows"></tbody></table>
<button id="more" hidden>Show more</button>
</section>
)html";

/// The table's text reaches the page through textContent alone.
inline constexpr std::string_view kHtmlScript = R"js(
const $ = id => document.getElementById(id);
const {total, findings} = JSON.parse($('data').textContent);
const PAGE = 100, menus = ['severity', 'name', 'fix'], rank = {error: 0, warning: 1, note: 2};
const bars = document.querySelectorAll('button.bar');
let limit = PAGE, picked = null;

findings.sort((a, b) => rank[a.severity] - rank[b.severity]);
for (const f of findings) f.text = Object.values(f).join(' ').toLowerCase();
for (const key of menus) {
  for (const value of new Set(findings.map(f => f[key]))) $(key).add(new Option(value));
}

function cell(row, ...parts) {
  const td = row.insertCell();
  for (const [tag, text] of parts) {
    if (text) td.appendChild(document.createElement(tag)).textContent = text;
  }
}

function draw() {
  const words = $('search').value.toLowerCase().split(/\s+/);
  const matches = findings.filter(f =>
    menus.every(key => !$(key).value || f[key] === $(key).value) &&
    (!picked || f[picked.dataset.by] === picked.dataset.value) &&
    words.every(word => f.text.includes(word)));
  $('rows').replaceChildren();
  for (const f of matches.slice(0, limit)) {
    const row = $('rows').insertRow();
    row.className = f.severity;
    cell(row, ['b', f.name], ['small', `${f.severity} ${f.code}, fix: ${f.fix}`]);
    cell(row, ['code', f.file], ['small', f.partition],
      ['small', f.origin || (f.snapshot && `snapshot ${f.snapshot}`)]);
    cell(row, ['span', (f.column && `${f.column}: `) + f.message], ['small', f.advice],
      ['code', f.witness && `misses rows: WHERE ${f.witness}`]);
  }
  for (const bar of bars) bar.setAttribute('aria-pressed', bar === picked);
  const n = number => number.toLocaleString('en');
  $('more').hidden = matches.length <= limit;
  $('status').textContent = `${n(matches.length)} of ${n(findings.length)} match` +
    (picked ? ` in ${picked.dataset.by} ${picked.title}.` : '.') +
    (total > findings.length
      ? ` This list is a sample of all ${n(total)} findings, which --output json lists.` : '');
}

function refilter() { limit = PAGE; draw(); }
for (const id of ['search', ...menus]) $(id).addEventListener('input', refilter);
for (const bar of bars) {
  bar.addEventListener('click', () => { picked = picked === bar ? null : bar; refilter(); });
}
$('more').addEventListener('click', () => { limit += 5 * PAGE; draw(); });
$('clear').addEventListener('click', () => {
  for (const id of ['search', ...menus]) $(id).value = '';
  picked = null;
  refilter();
});
draw();
)js";

}  // namespace caulk::report
