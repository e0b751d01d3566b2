// The frame: which page the address names, and moving between pages.

import { signOut } from "./api.js";
import { automation } from "./automation.js";
import { beliefs } from "./beliefs.js";
import { chat } from "./chat.js";
import { h, reporting, show, svg } from "./dom.js";
import { health } from "./health.js";
import { journal } from "./journal.js";
import { memories } from "./memories.js";
import { card, empty, heading } from "./parts.js";
import { proofs } from "./proofs.js";
import { sessions } from "./sessions.js";
import { skills } from "./skills.js";

// A page is a function of the rest of the address, and of `redraw`. Each has a title and an icon's path.
const PAGES = {
  chat: [chat, "Chat", "M4 5h16v11H10l-4 4v-4H4z"],
  proofs: [proofs, "Proofs", "M9 3h6v5H9zM2 16h6v5H2zM16 16h6v5h-6zM12 8v4M5 16v-4h14v4"],
  beliefs: [beliefs, "Beliefs", "M9 18h6M10 21h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6z"],
  memories: [memories, "Memories", "M6 3h12v18l-6-5-6 5z"],
  journal: [journal, "Journal", "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM9 12l2 2 4-4"],
  sessions: [sessions, "Sessions", "M4 6h16M4 12h16M4 18h10"],
  automation: [automation, "Jobs and goals", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2"],
  skills: [skills, "Skills", "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9"],
  health: [health, "Health", "M3 12h4l3-8 4 16 3-8h4"],
};

const main = document.querySelector("main");
let drawn;

async function draw() {
  const address = location.hash;
  const [asked, ...rest] = address.slice(1).split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "chat";
  const [page, title] = PAGES[name];
  let content;
  main.ariaBusy = "true";
  try {
    content = await page(decodeURIComponent(rest.join("/")), draw);
  } catch (error) {
    content = [heading(title), card("", empty(error.message), h("button.again", { onclick: draw }, "Try again"))];
  }
  if (address !== location.hash) return; // The user has moved on.
  document.title = `${title} · OmegaClaw`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  main.ariaBusy = null;
  const focused = main.querySelector("button:focus")?.id; // A button with an id keeps the focus through a redraw.
  show(main, content);
  if (address !== drawn) main.scrollTop = 0;
  drawn = address;
  for (const wanted of document.querySelectorAll("nav [aria-current], .graph:not(.outline) .root"))
    wanted.scrollIntoView({ block: "nearest", inline: "center" });
  ((focused && document.getElementById(focused)) || main.querySelector("[autofocus]") || main).focus();
}

show(
  document.querySelector("nav"),
  Object.entries(PAGES).map(([name, [, title, d]]) =>
    h(
      "a",
      { href: `#${name}` },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d })),
      title,
    ),
  ),
);
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("sign-out").addEventListener("click", reporting(signOut));
addEventListener("hashchange", draw);
draw();
