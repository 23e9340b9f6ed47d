/**
 * Makes one element's content match another's, touching only what differs, so that focus and selection survive.
 * @param {Element} current
 * @param {Element} wanted
 */
export function morph(current, wanted) {
  const key = (/** @type {Node} */ node) => `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
  const wantedKeys = new Set([...wanted.childNodes].map(key));

  for (const node of [...current.childNodes]) if (!wantedKeys.has(key(node))) node.remove();
  const unused = [...current.childNodes];

  for (const node of [...wanted.childNodes]) {
    // Text matches only in place: looking ahead for it would throw away the elements in between.
    const candidates = node instanceof Element ? unused : unused.slice(0, 1);
    const position = candidates.findIndex((candidate) => key(candidate) === key(node));
    if (position < 0) {
      current.insertBefore(node, unused[0] ?? null);
      continue;
    }
    for (const skipped of unused.splice(0, position)) skipped.remove();
    update(/** @type {ChildNode} */ (unused.shift()), node);
  }
  for (const node of unused) node.remove();
}

/**
 * @param {Node} current
 * @param {Node} wanted
 */
function update(current, wanted) {
  if (current.isEqualNode(wanted)) return;
  if (!(current instanceof Element && wanted instanceof Element)) {
    current.nodeValue = wanted.nodeValue;
    return;
  }
  if (current instanceof HTMLDetailsElement) wanted.toggleAttribute("open", current.open);
  for (const name of current.getAttributeNames()) if (!wanted.hasAttribute(name)) current.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  morph(current, wanted);
}
