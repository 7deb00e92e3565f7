// Runs in every frame before the page's own scripts.
(() => {
  // These would work outside the page, where no request is intercepted.
  // Without them, a site falls back to what an older browser has.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  delete window.WebTransport;
  delete window.SharedWorker;
  delete Navigator.prototype.serviceWorker;
  window.open = () => null;

  const now = performance.now.bind(performance);
  let changed = now();
  new MutationObserver(() => { changed = now(); })
    .observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  // A timer that fires soon may be about to fill the page in.
  const soon = 3000;
  const due = new Map();
  const { setTimeout, clearTimeout } = window;
  window.setTimeout = (handler, delay, ...rest) => {
    const id = setTimeout(handler, delay, ...rest);
    if (delay > 0 && delay <= soon) due.set(id, now() + Number(delay));
    return id;
  };
  window.clearTimeout = (id) => {
    due.delete(id);
    clearTimeout(id);
  };

  window[Symbol.for("trawl.still")] = () => {
    // A timer is given a moment past its time, in case the tab is busy.
    for (const [id, at] of due) if (at + 200 < now()) due.delete(id);
    return due.size > 0 ? 0 : Math.floor(now() - changed);
  };
})();
