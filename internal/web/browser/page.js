// Runs in every frame before the page's own scripts.
(() => {
  // These would work outside the page, where no request is intercepted.
  // Without them, a site falls back to what an older browser has.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    Reflect.deleteProperty(window, name);
  }
  Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
  window.open = () => null;

  const now = performance.now.bind(performance);
  let changed = now();
  new MutationObserver(() => { changed = now(); })
    .observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  // A timer that fires soon may be about to fill the page in.
  const soon = 3000;
  /** @type {Map<number | undefined, number>} */
  const due = new Map();
  const { setTimeout, clearTimeout } = window;
  window.setTimeout = (handler, delay = 0, ...rest) => {
    const id = setTimeout(handler, delay, ...rest);
    if (delay > 0 && delay <= soon) due.set(id, now() + Number(delay));
    return id;
  };
  window.clearTimeout = (id) => {
    due.delete(id);
    clearTimeout(id);
  };

  // On a busy machine a request can take a while to reach trawl, or its answer the page.
  let asking = 0;
  const answered = () => { asking--; changed = now(); };
  const { fetch } = window;
  window.fetch = (...args) => {
    asking++;
    return fetch(...args).finally(answered);
  };
  const { send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.send = function (/** @type {Document | XMLHttpRequestBodyInit | null | undefined} */ body) {
    send.call(this, body);
    if (this.readyState === XMLHttpRequest.DONE) return; // It was synchronous.
    asking++;
    this.addEventListener("loadend", answered, { once: true });
  };

  Reflect.set(window, Symbol.for("trawl.still"), () => {
    // A timer is given a moment past its time, in case the tab is busy.
    for (const [id, at] of due) if (at + 200 < now()) due.delete(id);
    return due.size > 0 || asking > 0 ? 0 : Math.floor(now() - changed);
  });
})();
