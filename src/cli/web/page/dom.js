// Builds the page from nodes. Text is only ever added as text, so nothing from a pipeline can become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

// `selector` is a tag and its classes, as in "p.note". A child that is null or false is left out.
export function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) attributes.class = classes.join(" ");
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Makes `parent` hold `nodes`, changing only what differs, so that a selection or a scrolled list stays put.
export function update(parent, nodes) {
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
  nodes.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.cloneNode().isEqualNode(node.cloneNode())) update(old, [...node.childNodes]);
    else old.replaceWith(node);
  });
}
