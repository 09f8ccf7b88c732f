"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A text is [source] or [source, html]. Only the renderer's own HTML is ever parsed as markup.
function prose([source, html]) {
  const rendered = html && !byId("source").checked;
  const content = rendered ? { className: "prose", innerHTML: html } : { className: "source", textContent: source };
  const node = element("div", { dir: "auto", ...content });
  for (const block of node.querySelectorAll("p, li")) block.dir = "auto";
  return node;
}

const tag = (text, kind = "") => element("span", { className: `tag ${kind}` }, text);
const stepItem = (text, number, ...tags) =>
  element("li", {}, number, element("div", {}, prose(text), element("div", {}, ...tags)));
