// The labelling page: asking who is at work, showing one solution, and taking its label.

let name = "";
let position = 0;
let changes = []; // Each [position, the entry before], for undo.
let unsaved = false;

const say = (text) => { byId("message").textContent = text; };
const current = () => entryOf(name, items[position].item);
const isFinished = ({ item, ruling }) => ruling || ["done", "unsure"].includes(statusOf(entryOf(name, item)));
const describe = ([correct, step]) => `${correct ? "right" : "wrong"} answer, ${step ? `first false step ${step}` : "no false step"}`;

function ownItems() {
  const assigned = Object.entries(assignments).find(([other]) => personOf(other) === personOf(name));
  const places = assigned && new Set(assigned[1]);
  return places ? items.filter(({ place }) => places.has(place)) : items;
}

function knownNames() {
  const names = [...(stored("people") ?? []), ...Object.keys(assignments), ...(hasFormerWork() ? [formerName()] : [])];
  return [...new Map(names.filter(tidy).reverse().map((known) => [personOf(known), tidy(known)])).values()].sort();
}

function welcome() {
  name = "";
  byId("known").replaceChildren(...knownNames().map((known) =>
    element("button", { type: "button", onclick: () => start(known) }, `I am ${known}`)));
  byId("unclaimed").hidden = !hasFormerWork() || Boolean(formerName());
  byId("name").value = "";
  byId("claim").checked = false;
  show(false);
}

function show(working) {
  byId("welcome").hidden = working;
  byId("work").hidden = byId("controls").hidden = !working;
}

function start(typed) {
  if (!tidy(typed)) return say("Type your name first.");
  name = knownNames().find((known) => personOf(known) === personOf(typed)) ?? tidy(typed);
  store("people", [...new Set([...(stored("people") ?? []), name])]);
  if (byId("claim").checked) store("name", name);
  if (personOf(formerName()) === personOf(name)) adoptFormerWork(name);
  changes = [];
  byId("leave").textContent = `Not ${name}?`;
  show(true);
  const last = items.findIndex(({ item }) => item === stored(`at/${personOf(name)}`));
  go(last >= 0 ? last : Math.max(0, items.indexOf(ownItems()[0])));
}

function go(target) {
  if (!items[target]) return;
  position = target;
  const { item, question, reference, steps, candidates, reasons, ruling } = items[position];
  store(`at/${personOf(name)}`, item);
  byId("question").replaceChildren(prose(question));
  byId("reference").replaceChildren(reference[0] ? prose(reference) : "none is known");
  byId("reasons").textContent = [...reasons, ...(ruling ? [`The ruling so far: ${describe(ruling)}. You can revise it.`] : [])].join(" ");
  byId("steps").replaceChildren(...steps.map((text, index) => {
    const named = candidates.flatMap(([, step], n) => step === index + 1 ? [tag(`candidate ${n + 1}`, "blue")] : []);
    const button = element("button", { className: "number", onclick: () => set({ step: index + 1 }) }, `Step ${index + 1}`);
    return stepItem(text, button, ...named); // Only the button marks, so the text can be selected freely.
  }));
  byId("candidates").replaceChildren(...candidates.map((candidate, n) =>
    element("button", { onclick: () => set({ correct: candidate[0], step: candidate[1] }) }, `Candidate ${n + 1}: ${describe(candidate)}`)));
  say("");
  refresh();
  document.activeElement.blur();
  scrollTo(0, 0);
}

function replace(entry) {
  // Later than the last entry, even if that came from a computer whose clock runs ahead.
  const at = Math.max(Date.now(), Math.round(1000 * (current().at ?? 0)) + 1) / 1000;
  keep(name, items[position].item, { ...entry, at });
  unsaved = true;
  refresh();
}

function set(change, base = current()) {
  changes.push([position, current()]);
  replace({ ...base, ...change });
}

function undo() {
  if (!changes.length) return;
  const [place, before] = changes.pop();
  if (place !== position) go(place);
  replace(before);
}

function refresh() {
  const { correct, step, unsure, doubt, remark } = current();
  const pressed = { right: correct === true, wrong: correct === false, none: step === null, unsure, doubt };
  for (const [id, state] of Object.entries(pressed)) byId(id).ariaPressed = Boolean(state);
  [...byId("steps").children].forEach((node, index) => {
    node.classList.toggle("marked", step === index + 1);
    node.firstChild.ariaPressed = step === index + 1;
  });
  items[position].candidates.forEach((candidate, n) => {
    byId("candidates").children[n].ariaPressed = candidate[0] === correct && candidate[1] === step;
  });
  if (document.activeElement !== byId("remark")) byId("remark").value = remark ?? "";
  const own = new Set(ownItems());
  byId("list").replaceChildren(...items.map((item, index) => {
    const status = statusOf(entryOf(name, item.item)) || (item.ruling ? "ruled" : own.has(item) ? "to do" : "not yours");
    return new Option(`No. ${item.place}: ${status}`, index, false, index === position);
  }));
  const lacks = isFinished(items[position]) ? "" : correct === undefined ? "; this one needs right or wrong" : "; this one needs a step, or none";
  byId("progress").textContent = `${[...own].filter(isFinished).length} labelled of ${own.size}${lacks}`;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === items.length - 1;
  byId("undo").disabled = !changes.length;
}

function moveMark(by) {
  set({ step: Math.min(Math.max((current().step ?? 0) + by, 1), items[position].steps.length) });
  document.querySelector(".marked").scrollIntoView({ block: "nearest" });
}

function nextUnlabelled() {
  const open = ownItems().filter((item) => !isFinished(item)).map((item) => items.indexOf(item));
  if (open.length) go(open.find((index) => index > position) ?? open[0]);
  else say("All are labelled. Save your work, and send the file back.");
}

function save() {
  const { file, count } = saveFile(name);
  const unfinished = items.filter(({ item }) => statusOf(entryOf(name, item)) === "unfinished").length;
  unsaved = false;
  say(count ? `Saved ${count} in ${file}${unfinished ? `, of which ${unfinished} unfinished` : ""}. Send that file back.` : "There is nothing to save yet.");
}

async function load(files) {
  const records = (await Promise.all([...files].map((file) => file.text()))).flatMap(csvRecords);
  if (!records.length) return say(`That is no CSV file of an ${role}'s labels.`);
  const owner = name || records[0].name, other = records.find((record) => personOf(record.name) !== personOf(owner));
  if (other) return say(`That holds the work of ${other.name}, not of ${owner}. Nothing was loaded.`);
  loadRecords(owner, records);
  start(owner);
  say(`Loaded ${records.length} of ${name}'s labels. Any later ones in this browser were kept.`);
}

const actions = {
  previous: () => go(position - 1), next: () => go(position + 1), unlabelled: nextUnlabelled,
  right: () => set({ correct: true }), wrong: () => set({ correct: false }), none: () => set({ step: null }),
  unsure: () => set({ unsure: !current().unsure }), doubt: () => set({ doubt: !current().doubt }),
  withdraw: () => set({}, {}), undo, save, leave: welcome,
  load: () => byId("file").click(), resume: () => byId("file").click(),
};
const keys = {
  arrowleft: actions.previous, arrowright: actions.next, u: nextUnlabelled, s: save, "?": actions.unsure,
  r: actions.right, w: actions.wrong, n: actions.none, j: () => moveMark(1), k: () => moveMark(-1),
};

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("who").onsubmit = (event) => { event.preventDefault(); start(byId("name").value); };
byId("list").onchange = () => go(Number(byId("list").value));
byId("source").onchange = () => go(position);
byId("remark").oninput = () => replace({ ...current(), remark: byId("remark").value });
byId("file").onchange = () => load(byId("file").files).finally(() => { byId("file").value = ""; });
onbeforeunload = (event) => { if (unsaved && unkept.size) event.preventDefault(); };
document.onkeydown = (event) => {
  const key = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
  if (event.target === byId("remark") && ["enter", "escape"].includes(key)) byId("remark").blur();
  if (!name || event.altKey || event.target.matches("#remark, #list")) return;
  const action = command ? { z: undo, s: save }[key] : keys[key] ?? byId("candidates").children[Number(key) - 1]?.onclick;
  if (!action) return;
  event.preventDefault();
  action();
};
byId("nothing").hidden = items.length > 0;
byId("who").hidden = items.length === 0;
welcome();
