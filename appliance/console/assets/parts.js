// The pieces that pages share.

import { h, reporting, show, svg } from "./dom.js";

const OPENING_CHARS = 280;
const OPENING_LINES = 4;
const TONES = {
  good: [
    "ACT",
    "true",
    "ok",
    "owner",
    "operator",
    "replied",
    "active",
    "applied",
    "verified",
    "eligible",
    "on",
    "allow",
    "clean",
    "done",
  ],
  warn: ["HYPOTHESIZE", "unknown", "untrusted", "waiting", "pending", "paused", "limit", "tainted", "ask", "conflict"],
  bad: ["false", "error", "failed", "quarantined", "rejected", "blocked", "broken", "deny", "off", "high"],
};

export function badge(word, tone = Object.keys(TONES).find((name) => TONES[name].includes(String(word)))) {
  return h(`span.badge.${tone ?? ""}`, String(word).replaceAll("_", " "));
}

export const heading = (title, about) => h("div.heading", h("h1", title), about && h("p.muted", about));
export const card = (title, ...body) => h("section.card", title && h("h2", title), body);
export const empty = (text) => h("p.empty", commands(text));
export const link = (text, ...route) => h("a", { href: `#${route.map(encodeURIComponent).join("/")}` }, text);
export const number = (value) => value.toLocaleString("en");

/** The service's messages put commands in backticks. */
export const commands = (text) => text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));

/** A text that may be long, folded after its opening. */
export function prose(text) {
  const opening = text.slice(0, OPENING_CHARS).split("\n", OPENING_LINES).join("\n");
  if (opening === text) return h("div.text", text);
  const onclick = () => show(element, text).focus();
  const element = h("div.text", { tabindex: -1 }, opening, "… ", h("button.more", { onclick }, "Show all"));
  return element;
}

/** A path is cut to its file's name. Any other source stays whole, since a URL's host is what matters. */
export function source({ source, place }) {
  const parts = [source?.replace(/^\/.*\//, ""), place?.replace(/ (?=\d)/g, "\u00a0")];
  return h("span", { title: source }, parts.filter(Boolean).join(", "));
}

export function when(time) {
  if (!time) return "";
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  return h("time", isNaN(date) ? time : date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));
}

/** `columns` maps each heading to a function of the row. On a phone, each row becomes a block. */
export function table(rows, columns, nothing) {
  if (!rows.length) return empty(nothing);
  const cells = (row) => Object.entries(columns).map(([name, cell]) => h("td", { "data-label": name }, cell(row)));
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        Object.keys(columns).map((name) => (name ? h("th", { scope: "col" }, name) : h("td"))),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", cells(row))),
    ),
  );
}

export const facts = (entries) =>
  h(
    "dl",
    Object.entries(entries).map(([name, value]) => h("div", h("dt", name.replaceAll("_", " ")), h("dd", plain(value)))),
  );

function plain(value) {
  if (Array.isArray(value)) return value.length ? value.map((one) => h("div", plain(one))) : "none";
  if (value?.constructor === Object) return Object.keys(value).length ? facts(value) : "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? number(value) : value;
}

/** A button that asks before it acts. */
export const dangerButton = (label, question, act) =>
  h("button.danger", { onclick: async () => confirm(question) && (await act()) }, label);

/** A search box above what `draw(query, refresh)` gives for it. */
export async function searchable(label, draw) {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  const results = h("div", { "aria-live": "polite", tabindex: -1 });
  const refresh = async () => {
    const hadFocus = results.contains(document.activeElement); // as after a removal, whose button is about to go
    show(results, await draw(input.value.trim(), refresh));
    if (hadFocus) results.focus({ preventScroll: true });
  };
  const onsubmit = (event) => (event.preventDefault(), refresh());
  input.addEventListener(
    "input",
    reporting(() => input.value || refresh()),
  );
  await refresh();
  return [h("form.row", { role: "search", onsubmit }, input, h("button", "Search")), results];
}

export function truth({ f, c }) {
  const meter = (letter, title, value) =>
    h(
      "span",
      { title },
      `${letter} ${value.toFixed(2)}`,
      svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${value * 100}%`, height: "100%" })),
    );
  return h("span.truth", meter("f", "frequency", f), meter("c", "confidence", c));
}
