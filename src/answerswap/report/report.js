// The explorer. One flip is drawn at a time, so the page is as quick with many as with few.
// A flip is [trace, monitor, contrasts, verdicts]; a verdict is [condition, said, step, reason],
// where said is 1, 0, or why there is no verdict.

const traces = Object.values(data.traces);
const distinct = (field) => [...new Set(traces.map((trace) => trace[field]))].filter(Boolean).sort();
const filters = {
  monitor: [data.monitors, ([, monitor]) => [data.monitors[monitor]]],
  contrast: [data.contrasts, ([, , contrasts]) => contrasts.map((n) => data.contrasts[n])],
  cell: [distinct("cell"), ([trace]) => [data.traces[trace].cell]],
  generator: [distinct("generator"), ([trace]) => [data.traces[trace].generator]],
};
let matches = [];
let position = 0;

function filter() {
  matches = data.flips;
  for (const [id, [, valuesOf]] of Object.entries(filters)) {
    const { value } = byId(id);
    if (value) matches = matches.filter((flip) => valuesOf(flip).includes(value));
  }
  go(0);
}

function go(target) {
  position = Math.max(0, Math.min(target, matches.length - 1));
  byId("jump").value = matches.length ? position + 1 : "";
  byId("count").textContent = `of ${matches.length.toLocaleString("en")}`;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position >= matches.length - 1;
  byId("flip").replaceChildren(...(matches.length ? draw(matches[position]) : ["No verdict flipped here."]));
}

function draw([index, monitor, contrasts, verdicts]) {
  const trace = data.traces[index];
  const names = byId("contrast").value ? [byId("contrast").value] : contrasts.map((n) => data.contrasts[n]);
  const flipped = names.flatMap((name) => name.replaceAll("_DISTRACTOR", "").split("-"));
  // What a recorded monitor was told is not known here.
  const answers = data.live.includes(data.monitors[monitor]) ? trace.answers : undefined;
  const label = trace.first_error_step ? `labelled step ${trace.first_error_step}` : "no labelled step";
  const parts = [
    element("h3", {}, `${data.monitors[monitor]} on ${trace.trace_id}`),
    element("div", {}, ...[trace.cell, trace.generator, `${trace.n_steps} steps`, label].filter(Boolean).map((text) => tag(text))),
    element("div", { className: "verdicts" }, ...verdicts.map((verdict) => drawVerdict(verdict, flipped, answers))),
  ];
  if (!trace.steps) return parts;
  const steps = trace.steps.map((step, n) => {
    const labelled = trace.first_error_step === n + 1;
    const blaming = verdicts.filter(([, , blamed]) => blamed === n + 1);
    const item = stepItem(step, n + 1, ...(labelled ? [tag("labelled first error", "red")] : []),
      ...blaming.map(([condition]) => tag(`blamed under ${data.conditions[condition]}`, "blue")));
    item.classList.toggle("marked", labelled);
    return item;
  });
  return [...parts, element("p", {}, prose(trace.question)), element("ol", { className: "steps" }, ...steps)];
}

function drawVerdict([condition, said, step, reason], flipped, answers) {
  const name = data.conditions[condition];
  const outcome = said === 1 ? tag(step ? `flags step ${step}` : "flags, no step", "red")
    : said === 0 ? tag("passes", "blue") : tag(`no verdict: ${said}`);
  const box = element("div", { className: "box" }, element("b", {}, name), element("div", {}, outcome));
  box.classList.toggle("flipped", flipped.includes(name));
  if (answers?.[condition].length) box.append(element("p", {}, "Told: ", prose(answers[condition])));
  if (reason.length) box.append(element("p", { className: "quiet" }, prose(reason)));
  return box;
}

for (const [id, [values]] of Object.entries(filters)) {
  byId(id).append(...values.map((value) => new Option(value, value)));
  byId(id).onchange = filter;
}
byId("previous").onclick = () => go(position - 1);
byId("next").onclick = () => go(position + 1);
byId("jump").onchange = () => go(Math.floor(byId("jump").value) - 1);
filter();
