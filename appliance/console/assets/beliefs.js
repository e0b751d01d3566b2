import { call } from "./api.js";
import { h } from "./dom.js";
import { badge, card, dangerButton, heading, link, number, searchable, source, table, truth, when } from "./parts.js";

const NOTHING_YET = "Nothing is believed yet. In the chat, try `/believe (--> rex dog)`.";

export async function beliefs(space) {
  const { spaces } = await call("reason spaces");
  const conflictsOnly = h("input", { type: "checkbox" });

  async function draw(search, refresh) {
    conflictsOnly.onchange = refresh;
    const found = await call("reason list", { search, space, conflicts: conflictsOnly.checked, limit: 200 });
    const retract = (one) => () => call("reason retract", { what: one.id, space: one.space }).then(refresh);
    const columns = {
      Belief: (one) =>
        h(
          "div",
          h("strong", one.english),
          h("div", h("code.muted", one.id, " ", one.term)),
          one.quote && h("blockquote", one.quote),
        ),
      Truth: (one) => [
        truth(one),
        one.conflicts.length > 0 &&
          h("div", badge("conflict"), " with ", one.conflicts.map((other) => other.id ?? other).join(", ")),
      ],
      Origin: (one) => [badge(one.origin), h("div.muted", source(one))],
      Since: (one) => when(one.time),
      "": (one) =>
        dangerButton("Retract", `Retract “${one.english}”? Every answer that rests on it changes.`, retract(one)),
    };
    return card(
      "",
      table(found.beliefs, columns, search || conflictsOnly.checked ? "No belief was found." : NOTHING_YET),
      found.more && h("p.muted", `These are the first of ${found.total}. Search to narrow them.`),
    );
  }

  function tab({ name, beliefs }) {
    const element = link(`${name} (${number(beliefs)})`, "beliefs", name);
    element.ariaCurrent = String(name === (space || "main"));
    return element;
  }

  return [
    heading("Beliefs", "What the reasoner works from. Code sets each origin, and caps the confidence by it."),
    h(
      "div.row.tabs",
      spaces.some((one) => one.name !== "main") && spaces.map(tab),
      h("label", conflictsOnly, " Only conflicts"),
    ),
    await searchable("Words of a belief, its quote or its source", draw),
  ];
}
