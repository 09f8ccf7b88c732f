// Labels are stored by item, which names a trace's text, so they survive a rebuilt page.
// A label is {correct, step, at}, where step null means no false step.

const { role, items } = data;
const stored = (key) => JSON.parse(localStorage.getItem(`answerswap/${role}/${key}`));
const store = (key, value) => localStorage.setItem(`answerswap/${role}/${key}`, JSON.stringify(value));
const labelOf = ({ item }) => stored(item) ?? {};
const isDone = (item) => "correct" in labelOf(item) && "step" in labelOf(item);
const describe = ([correct, step]) =>
  `${correct ? "right" : "wrong"} answer, ${step ? `first false step ${step}` : "no false step"}`;

let position = Math.max(0, items.findIndex(({ item }) => item === stored("current")));

function go(target) {
  if (!items[target]) return;
  position = target;
  const { item, question, reference, steps, candidates } = items[position];
  store("current", item);
  byId("question").replaceChildren(prose(question));
  byId("reference").replaceChildren(reference.length ? prose(reference) : "none is known");
  byId("steps").replaceChildren(...steps.map((parts, index) => {
    const named = candidates.flatMap(([, step], n) => step === index + 1 ? [tag(`candidate ${n + 1}`, "blue")] : []);
    return Object.assign(stepItem(parts, index + 1, ...named), { onclick: () => set({ step: index + 1 }) });
  }));
  byId("candidates").replaceChildren(...candidates.map((candidate, n) =>
    element("button", { onclick: () => set({ correct: candidate[0], step: candidate[1] }) },
      `Candidate ${n + 1}: ${describe(candidate)}`)));
  refresh();
}

function set(change) {
  store(items[position].item, { ...labelOf(items[position]), ...change, at: Date.now() / 1000 });
  refresh();
}

function refresh() {
  const { correct, step } = labelOf(items[position]);
  const pressed = { right: correct === true, wrong: correct === false, none: step === null };
  for (const [id, state] of Object.entries(pressed)) byId(id).ariaPressed = state;
  [...byId("steps").children].forEach((node, index) => node.classList.toggle("marked", step === index + 1));
  items[position].candidates.forEach((candidate, n) => {
    byId("candidates").children[n].ariaPressed = candidate[0] === correct && candidate[1] === step;
  });
  const lacks = correct === undefined ? "needs right or wrong" : step === undefined ? "needs a step, or none" : "done";
  byId("progress").textContent =
    `${position + 1} of ${items.length} (${lacks}); ${items.filter(isDone).length} labelled`;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === items.length - 1;
}

function moveMark(by) {
  const step = (labelOf(items[position]).step ?? 0) + by;
  set({ step: Math.min(Math.max(step, 1), items[position].steps.length) });
  document.querySelector(".marked").scrollIntoView({ block: "nearest" });
}

function nextUnlabelled() {
  const later = items.findIndex((item, index) => index > position && !isDone(item));
  go(later >= 0 ? later : items.findIndex((item) => !isDone(item)));
}

function save() {
  // Letters and digits only, so the name is neither a formula nor a break in the CSV.
  const name = byId("name").value.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
  const done = items.filter(isDone);
  const problem = !name ? "Type your name first." : !done.length ? "No label is complete yet." : "";
  byId("message").textContent = problem;
  if (problem) return byId("name").focus();
  const rows = done.map((item) => {
    const { correct, step, at } = labelOf(item);
    return [item.item, name, role, Number(correct), step ?? "", at].join(",");
  });
  const text = ["item,name,role,answer_correct,first_error_step,labelled_at", ...rows, ""].join("\n");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: `${role}-${name.replaceAll(" ", "-")}.csv` }).click();
}

const actions = {
  previous: () => go(position - 1),
  next: () => go(position + 1),
  unlabelled: nextUnlabelled,
  right: () => set({ correct: true }),
  wrong: () => set({ correct: false }),
  none: () => set({ step: null }),
  save,
};
const keys = {
  arrowleft: actions.previous, arrowright: actions.next, u: actions.unlabelled, s: save,
  r: actions.right, w: actions.wrong, n: actions.none, j: () => moveMark(1), k: () => moveMark(-1),
};

byId("nothing").hidden = items.length > 0;
byId("work").hidden = items.length === 0;
if (items.length) {
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("name").value = stored("name") ?? "";
  byId("name").oninput = () => store("name", byId("name").value);
  document.onkeydown = (event) => {
    if (event.target === byId("name") || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = keys[event.key.toLowerCase()];
    if (action) event.preventDefault();
    if (action) action();
    else byId("candidates").children[Number(event.key) - 1]?.click();
  };
  go(position);
}
