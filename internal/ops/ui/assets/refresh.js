// Keeps the page current: fetches it again and replaces the parts marked data-live.
// The search box is outside them, so typing is never disturbed.

/**
 * Reports whether the reader has selected text in a part, or is tabbing through it.
 * @param {Element} part
 * @returns {boolean}
 */
function inUse(part) {
  const selection = getSelection();
  const selected = selection !== null && !selection.isCollapsed && selection.containsNode(part, true);
  return selected || part.querySelector(":focus-visible") !== null;
}

/**
 * Replaces a part if it has changed, and keeps its tables scrolled as they were.
 * @param {Element} part
 * @param {Element} fresh
 */
function replace(part, fresh) {
  if (part.isEqualNode(fresh) || inUse(part)) {
    return;
  }
  const offsets = Array.from(part.querySelectorAll(".scroll"), (box) => ({ left: box.scrollLeft, top: box.scrollTop }));
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(offsets[i]));
}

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
    replace(part, fresh);
  }
  return true;
}

/** A hidden tab asks for nothing, so that it costs no reads. */
async function tick() {
  if (!document.hidden) {
    document.body.classList.toggle("offline", !(await refresh().catch(() => false)));
  }
  setTimeout(tick, Number(document.body.dataset.every));
}

setTimeout(tick, Number(document.body.dataset.every));
