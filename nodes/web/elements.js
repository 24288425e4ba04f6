// DOM helpers that the result panel and the style picker share.

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function createTile(imageUrl, caption, onclick) {
  const image = createElement("img", { alt: "", draggable: false, ...(imageUrl && { src: imageUrl }) });
  return createElement("button", { className: "calli-tile", onclick }, image, createElement("span", {}, caption));
}

/** Add an element below a node's widgets. It is saved neither in the workflow nor in the prompt. */
export function addElementWidget(node, name, element, options) {
  const widget = node.addDOMWidget(name, name, element, { serialize: false, hideInPanel: true, ...options });
  widget.serialize = false;
  return widget;
}

export const getWidget = (node, name) => node.widgets.find((widget) => widget.name === name);

export function setWidgetValue(node, name, value) {
  const widget = getWidget(node, name);
  widget.value = value;
  widget.callback?.(value);
  node.setDirtyCanvas(true, true);
}

/** Call `listener` after each edit of the named widget. */
export function onWidgetChange(node, name, listener) {
  const widget = getWidget(node, name);
  const callback = widget.callback;
  widget.callback = function (...parameters) {
    callback?.apply(this, parameters);
    listener();
  };
}
