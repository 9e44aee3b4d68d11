// Building elements. Strings only ever become text nodes and attribute values, never markup.

/** @template {Element} E @param {E} element @param {Json} props @param {Child[]} children */
function build(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [String(child)] : [];
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Json | string} props or its class @param {Child[]} children */
export function h(tag, props = {}, ...children) {
  const attributes = typeof props === "string" ? { class: props || null } : props;
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Json} props @param {Child[]} children */
export function svg(tag, props, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}
