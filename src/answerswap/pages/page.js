"use strict";
// Data enters a page only as text nodes and MathML elements, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function mathNode(part) {
  if (typeof part === "string") return part;
  const [tag, attributes, ...children] = part;
  const node = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.map(mathNode));
  return node;
}

const prose = (parts) => element("span", { className: "prose" }, ...parts.map(mathNode));
const tag = (text, kind = "") => element("span", { className: `tag ${kind}` }, text);

function stepItem(parts, number, ...tags) {
  const label = element("b", { className: "number" }, `Step ${number}`);
  return element("li", {}, label, element("div", {}, prose(parts), element("div", {}, ...tags)));
}
