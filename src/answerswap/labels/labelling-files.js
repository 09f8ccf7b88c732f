// Where a person's work is kept: in the browser, and in the files that they save and load.
// An entry is {correct, step, unsure, doubt, remark, at}, where step null means no false step.
// Entries go by item, which names a trace's text, so they survive a rebuilt page.

const { role, items, assignments } = JSON.parse(byId("data").textContent);
const COLUMNS = ["item", "name", "role", "answer_correct", "first_error_step", "labelled_at", "status", "reference_wrong", "remark", "position"];
const unkept = new Map(); // What the browser refused to store.

function stored(key) {
  try {
    return unkept.get(key) ?? JSON.parse(localStorage.getItem(`answerswap/${role}/${key}`));
  } catch {
    byId("unkept").hidden = false;
    return null;
  }
}

function store(key, value) {
  try {
    localStorage.setItem(`answerswap/${role}/${key}`, JSON.stringify(value));
    unkept.delete(key);
  } catch {
    byId("unkept").hidden = false;
    unkept.set(key, value);
  }
}

// Letters and digits only, so a name is neither a formula nor a break in a file's name.
const tidy = (name) => name.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
const personOf = (name) => tidy(name).normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().split(" ").sort().join(" ");
const entryOf = (name, item) => stored(`by/${personOf(name)}/${item}`) ?? {};
const keep = (name, item, entry) => store(`by/${personOf(name)}/${item}`, entry);

function keepIfLater(name, item, entry) {
  if (entry && entry.at > (entryOf(name, item).at ?? -1)) keep(name, item, entry);
}

// The first release kept one set of entries, directly under each item, and one name.
const formerName = () => tidy(stored("name") ?? "");
const hasFormerWork = () => items.some(({ item }) => stored(item));
const adoptFormerWork = (name) => items.forEach(({ item }) => keepIfLater(name, item, stored(item)));

function statusOf(entry) {
  if (entry.unsure) return "unsure";
  if ("correct" in entry && "step" in entry) return "done";
  if ("correct" in entry || "step" in entry || entry.remark || entry.doubt) return "unfinished";
  return "at" in entry ? "withdrawn" : "";
}

function csvCell(value = "") {
  const text = /^'*[=+\-@\t\r]/.test(value) ? `'${value}` : String(value);
  return /[",;\t\r\n|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// Each save has a name of its own, so copying it in can overwrite nothing.
function saveFile(name) {
  const places = new Map([...(stored(`loaded/${personOf(name)}`) ?? []).map((item) => [item, ""]), ...items.map(({ item, place }) => [item, place])]);
  const rows = [...places].flatMap(([item, place]) => {
    const entry = entryOf(name, item), status = statusOf(entry);
    const step = entry.step ?? (entry.step === null && status !== "done" ? "none" : "");
    const correct = "correct" in entry ? Number(entry.correct) : "";
    return status ? [[item, name, role, correct, step, entry.at, status, entry.doubt ? 1 : "", entry.remark, place]] : [];
  });
  const text = [COLUMNS, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("");
  const file = `${role}-${name.replaceAll(" ", "-")}-${new Date().toISOString().replace(/\D/g, "")}.csv`;
  // The byte-order mark keeps a spreadsheet from misreading accents.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  if (rows.length) element("a", { href, download: file }).click();
  return { file, count: rows.length };
}

function csvRecords(text) {
  const start = text.search(/^.*answer_correct/im), separator = text.slice(start).match(/[,;\t|]/)?.[0];
  if (start < 0 || !separator) return [];
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))([${separator}]|\\r\\n?|\\n|$)`, "gy");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.slice(start).matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(?='*[=+\-@])/, ""));
    if (end !== separator) rows.push([]);
  }
  const [header, ...rest] = rows;
  const records = rest.map((row) => Object.fromEntries(header.map((name, n) => [name.toLowerCase(), row[n] ?? ""])));
  return records.filter((record) => record.item && record.name && record.role?.toLowerCase() === role);
}

function loadRecords(name, records) {
  const yes = (cell) => /^(1|true|yes)/i.test(cell);
  for (const record of records) {
    const entry = { at: Number((record.labelled_at ?? "").replace(",", ".")) || 0, remark: record.remark, doubt: yes(record.reference_wrong), unsure: record.status === "unsure" };
    if (record.answer_correct) entry.correct = yes(record.answer_correct);
    if (record.first_error_step || (record.answer_correct && (record.status || "done") === "done")) entry.step = parseInt(record.first_error_step) || null;
    keepIfLater(name, record.item.toLowerCase(), entry);
  }
  const key = `loaded/${personOf(name)}`;
  store(key, [...new Set([...(stored(key) ?? []), ...records.map(({ item }) => item.toLowerCase())])]);
}
