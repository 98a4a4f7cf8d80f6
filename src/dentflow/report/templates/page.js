"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Terms are marked here, so that a sentence stays whole in the page's source.
const terms = [...document.querySelectorAll(".terms dt")].map((title) => ({
  pattern: new RegExp(title.dataset.pattern, "i"),
  text: `${title.textContent} ${title.nextElementSibling.textContent}`,
}));
const definition = document.getElementById("definition");

function define(button, term) {
  (button.closest("dialog") ?? document.body).append(definition);
  definition.textContent = term.text;
  definition.showPopover();
  const place = button.getBoundingClientRect();
  const fitsBelow = place.bottom + definition.offsetHeight + 8 < innerHeight;
  const left = Math.min(place.left, document.documentElement.clientWidth - definition.offsetWidth - 8);
  definition.style.left = `${scrollX + Math.max(8, left)}px`;
  definition.style.top = `${scrollY + (fitsBelow ? place.bottom + 4 : place.top - definition.offsetHeight - 4)}px`;
}

function markTerms(root, marked = new Set()) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const pending = [];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (/[a-z]/i.test(text.data) && !text.parentElement.closest("a, button, summary, label, h2, h3, script, noscript, .terms")) {
      pending.push(text);
    }
  }
  while (pending.length) {
    const text = pending.shift();
    for (const term of terms) {
      const match = !marked.has(term) && term.pattern.exec(text.data);
      if (!match) continue;
      const word = text.splitText(match.index);
      pending.unshift(word.splitText(match[0].length));
      const button = element("button", { className: "term", type: "button", title: term.text }, word.data);
      button.onclick = () => define(button, term);
      word.replaceWith(button);
      marked.add(term);
    }
  }
}

// Once in each section's text, and again in each table or figure, where a reader may start.
let markedInSection = new Set();
for (const block of document.querySelectorAll("main > :not(#cases)")) {
  if (block.matches("h2")) markedInSection = new Set();
  markTerms(block, block.matches("figure, details") ? new Set() : markedInSection);
}

for (const drawing of document.querySelectorAll(".drawing")) {
  const button = element("button", { className: "fit", type: "button" });
  const update = () => {
    const fitted = drawing.classList.contains("fitted");
    button.hidden = !fitted && drawing.scrollWidth <= drawing.clientWidth;
    button.textContent = fitted ? "Enlarge the figure" : "Swipe for the rest, or fit the figure to the screen";
  };
  button.onclick = () => {
    drawing.classList.toggle("fitted");
    update();
  };
  drawing.after(button);
  update();
  addEventListener("resize", update);
}

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
