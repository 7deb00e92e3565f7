// Makes one tree like another with the fewest changes, so that the focus, a selection,
// what has been typed and how far things are scrolled all outlast an update.

/**
 * Reports whether a node can be made like another, or must give way to it.
 * @param {Node} old
 * @param {Node} fresh
 * @returns {boolean}
 */
function sameKind(old, fresh) {
  return old.nodeName === fresh.nodeName && idOf(old) === idOf(fresh);
}

/**
 * @param {Node} node
 * @returns {string | null}
 */
function idOf(node) {
  return node instanceof Element ? node.getAttribute("id") : null;
}

/**
 * Copies the attributes, except whether a details element is open, which is the reader's choice.
 * @param {Element} old
 * @param {Element} fresh
 */
function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") {
      old.removeAttribute(name);
    }
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) {
      old.setAttribute(name, value);
    }
  }
}

/**
 * Pairs children by their id where they have one, so that a row stays the same row when others arrive above it.
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  const wanted = new Set(Array.from(fresh.children, idOf));
  for (const child of Array.from(old.children)) {
    if (idOf(child) !== null && !wanted.has(idOf(child))) {
      child.remove();
    }
  }
  const byID = new Map(Array.from(old.children, (child) => [idOf(child), child]));
  let next = old.firstChild;
  for (const child of Array.from(fresh.childNodes)) {
    const twin = idOf(child) === null ? next : byID.get(idOf(child));
    if (!twin || !sameKind(twin, child)) {
      old.insertBefore(child, next);
      continue;
    }
    // Moving an element takes its focus away, so what has no id gives way instead.
    while (next !== null && next !== twin && idOf(next) === null) {
      next = removeAndGoOn(next);
    }
    if (twin === next) {
      next = next.nextSibling;
    } else {
      old.insertBefore(twin, next);
    }
    morph(twin, child);
  }
  while (next !== null) {
    next = removeAndGoOn(next);
  }
}

/**
 * @param {ChildNode} node
 * @returns {ChildNode | null} the node that followed it
 */
function removeAndGoOn(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/**
 * Makes old like fresh, and may take nodes from fresh to do so.
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) {
    return;
  }
  if (old instanceof Element && fresh instanceof Element) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  } else {
    old.nodeValue = fresh.nodeValue;
  }
}
