// Keeps the page current: fetches it again, and updates the parts marked data-live in place.

import { morph } from "./morph.js";

/**
 * Brings every part up to date.
 * @returns {Promise<boolean>} whether trawl answered
 */
async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh === null) {
      return false;
    }
    morph(part, fresh);
  }
  document.title = page.title;
  // A view that has more to read asks to be fetched again sooner.
  document.body.dataset.every = page.body.dataset.every;
  return true;
}

/**
 * Waits until the next refresh is due and the tab is visible. A hidden tab asks for nothing, so it costs no reads.
 * @returns {Promise<void>}
 */
async function due() {
  await new Promise((resolve) => setTimeout(resolve, Number(document.body.dataset.every)));
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

async function follow() {
  for (;;) {
    await due();
    const answered = await refresh().catch(() => false);
    document.getElementById("offline")?.toggleAttribute("hidden", answered);
  }
}

follow();
