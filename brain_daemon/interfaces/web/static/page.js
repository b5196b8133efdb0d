// What every page has: keys, the theme switch, and parts that arrive late.

const isTyping = (event) => event.target.matches("input, textarea, select");
const isShown = (element) => element.getClientRects().length > 0;

function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("[data-row]")].filter(isShown);
  const next = rows[rows.indexOf(document.activeElement) + step] ?? rows.at(step > 0 ? 0 : -1);
  next?.focus();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (document.querySelector("#keys:popover-open") && event.key !== "?") return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (target) {
    if (event.key !== "Escape") event.preventDefault();
    // A key that is held down must not decide one item after another.
    if (event.repeat && target.form) return;
    target.matches("input") ? target.select() : target.click();
  } else if (event.key === "/") {
    event.preventDefault();
    location.assign("/search");
  } else if (event.key === "j" || event.key === "k") {
    moveAmongRows(event.key === "j" ? 1 : -1);
  }
});

// A second tap while the first is on its way would only be told that it came too late.
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
// So that Back, or a reload, means this very item and not whichever is first by then.
const item = document.querySelector(".queue [aria-current]");
if (item) history.replaceState(null, "", item.href);
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

document.querySelector(".theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const root = document.documentElement.dataset;
  const wanted = (root.theme || system) === "dark" ? "light" : "dark";
  root.theme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", root.theme);
});

if (location.hash && document.querySelector("[data-partial]") && !document.querySelector(":target")) {
  location.replace(`?all${location.hash}`);
}

for (const part of document.querySelectorAll("[data-refresh]")) {
  const response = await fetch(part.dataset.refresh).catch(() => null);
  if (response?.ok) part.innerHTML = await response.text(); // Escaped by the server, like any page.
  else part.prepend("It could not be brought up to date. ");
  part.ariaBusy = null;
}
