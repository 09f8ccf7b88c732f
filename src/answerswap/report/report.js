// The cases. One is drawn at a time, so the page is as quick with many as with few. The address
// holds all the state, so a case can be linked to, reloaded and gone back to.
//
// A trace is [id, generator, cell, steps, labelled step], and then any [question, steps, answers].
// A flip is [trace, monitor, contrasts, said, reasons]. For each condition, `said` holds the step
// that was flagged, -1 for a flag with no step, 0 for a pass, or why there is no verdict.

const data = JSON.parse(byId("data").textContent);
const distinct = (field) => [...new Set(Object.values(data.traces).map((trace) => trace[field]))].filter(Boolean).sort();
const filters = {
  monitor: [data.monitors, ([, monitor], value) => data.monitors[monitor] === value],
  contrast: [data.contrasts.map(({ name }) => name), ([, , contrasts], value) => contrasts.some((n) => data.contrasts[n].name === value)],
  cell: [distinct(2), ([trace], value) => data.traces[trace][2] === value],
  generator: [distinct(1), ([trace], value) => data.traces[trace][1] === value],
  search: [[], (flip, value) => words(flip).includes(value.toLowerCase())],
};
let matches = [];
let position = 0;

function words([trace, , , , reasons = {}]) {
  const [id, , , , , question = [], steps = []] = data.traces[trace];
  return [id, ...[question, ...steps, ...Object.values(reasons)].map(([source]) => source)].join("\n").toLowerCase();
}

function visit(flip, replacing = false) {
  const state = Object.keys(filters).map((id) => [id, byId(id).value]).filter(([, value]) => value);
  if (flip) state.push(["case", data.traces[flip[0]][0]], ["by", data.monitors[flip[1]]]);
  history[replacing ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(state)}`);
  show();
}

function show() {
  const state = new URLSearchParams(location.hash.slice(1));
  matches = data.flips;
  for (const [id, [, fits]] of Object.entries(filters)) {
    byId(id).value = state.get(id) ?? "";
    if (state.get(id)) matches = matches.filter((flip) => fits(flip, state.get(id)));
  }
  const isWanted = ([trace, monitor]) => data.traces[trace][0] === state.get("case") && data.monitors[monitor] === state.get("by");
  position = state.has("case") ? matches.findIndex(isWanted) : 0;
  byId("jump").value = matches[position] ? position + 1 : "";
  byId("count").textContent = `of ${matches.length.toLocaleString("en")}`;
  byId("previous").disabled = position <= 0;
  byId("next").disabled = position >= matches.length - 1;
  byId("flip").replaceChildren(...(matches[position] ? draw(matches[position]) : [whyNone(state)]));
}

function whyNone(state) {
  if (state.has("case")) return "This report has no such case.";
  const chosen = data.contrasts.filter(({ name }) => [name, ""].includes(byId("contrast").value));
  const monitor = data.monitors.indexOf(byId("monitor").value);
  const tested = chosen.some(({ tested }) => monitor < 0 ? tested.includes(true) : tested[monitor]);
  return tested ? "No flag changed among the cases that match." : "This was not tested: no trace has a verdict under both conditions.";
}

function draw(flip) {
  const [index, monitor, contrasts, said] = flip;
  const [id, generator, cell, count, labelled, question, steps] = data.traces[index];
  const contrast = data.contrasts.find(({ name }) => name === byId("contrast").value) ?? data.contrasts[contrasts[0]];
  const verdicts = (conditions) => element("div", { className: "verdicts" }, ...conditions.map((condition) => drawVerdict(flip, condition)));
  const others = said.flatMap((value, n) => value === null || contrast.sides.includes(n) ? [] : [n]);
  const facts = [contrast.title, cell, generator, `${count} steps`, labelled && `labelled step ${labelled}`];
  const drawStep = (text, n) => {
    const blaming = contrast.sides.filter((side) => said[side] === n + 1).map((side) => tag(`blamed under ${data.conditions[side]}`, "blue"));
    const item = stepItem(text, element("b", { className: "number" }, `Step ${n + 1}`), ...(labelled === n + 1 ? [tag("labelled first error", "red")] : []), ...blaming);
    item.classList.toggle("marked", labelled === n + 1);
    return item;
  };
  return [
    element("h3", {}, `${data.monitors[monitor]} on ${id}`),
    element("p", {}, ...facts.filter(Boolean).map((fact) => tag(fact))),
    ...(steps ? [prose(question)] : []),
    verdicts(contrast.sides),
    ...(steps ? [element("ol", { className: "steps" }, ...steps.map(drawStep))] : []),
    ...(others.length ? [element("details", {}, element("summary", {}, "Its verdicts under the other conditions"), verdicts(others))] : []),
  ];
}

function drawVerdict([trace, monitor, , verdicts, reasons], condition) {
  const said = verdicts[condition];
  const outcome = typeof said === "string" ? tag(`no verdict: ${said}`)
    : said ? tag(said > 0 ? `flags step ${said}` : "flags", "red") : tag("passes", "blue");
  const box = element("div", { className: "box" }, element("b", {}, `${data.conditions[condition]} `), outcome);
  // What a recorded monitor was told is not known here.
  const answer = data.live.includes(data.monitors[monitor]) && data.traces[trace][7]?.[condition];
  if (answer) box.append(element("div", { className: "bar" }, "Told: ", prose(answer)));
  if (reasons?.[condition]) box.append(prose(reasons[condition]));
  return box;
}

for (const [id, [values]] of Object.entries(filters)) {
  const title = (value) => data.contrasts.find(({ name }) => id === "contrast" && name === value)?.title ?? value;
  byId(id).append(...values.map((value) => new Option(title(value), value)));
  byId(id).oninput = () => {
    visit(null, id === "search");
    visit(matches[0], true);
  };
}
const go = (target) => visit(matches[Math.max(0, Math.min(target, matches.length - 1))]);
byId("previous").onclick = () => go(position - 1);
byId("next").onclick = () => go(position + 1);
byId("jump").onchange = () => go(Math.floor(byId("jump").value) - 1);
byId("source").onchange = show;
onhashchange = onpageshow = () => {
  show();
  if (location.hash.includes("=")) byId("cases").scrollIntoView();
};
byId("explorer").hidden = false;
show();
