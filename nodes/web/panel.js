// The panel below a node's widgets: warnings, status, numbered glyphs, candidates and download links.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addElementWidget, createElement, createTile, getWidget, onWidgetChange, setWidgetValue } from "./elements.js";
import { translate } from "./localization.js";

const MAX_HEIGHT = 320; // px; longer content scrolls
const WIDGET_MARGIN = 10; // px, above and below a DOM widget
const panels = new WeakMap();

export function addPanel(node) {
  const content = createElement("div", { className: "calli-content" });
  const element = createElement("div", { className: "calli-panel" }, content);
  let height = 0;
  const options = { getMinHeight: () => height, getMaxHeight: () => height };
  const widget = addElementWidget(node, "calli_panel", element, options);
  widget.hidden = true;
  panels.set(node, { content, widget });

  // The content has no size until the widget is in view, and its height follows the node's width.
  new ResizeObserver(() => {
    if (!content.offsetHeight) return;
    height = Math.min(content.offsetHeight, MAX_HEIGHT) + 2 * WIDGET_MARGIN;
    node.setSize([node.size[0], Math.max(node.size[1], node.computeSize()[1])]);
    node.setDirtyCanvas(true, true);
  }).observe(content);

  if (node.comfyClass === "CalliRedo") onWidgetChange(node, "pick", () => markPickedCandidate(node));
  const onExecuted = node.onExecuted;
  node.onExecuted = function (output) {
    onExecuted?.call(this, output);
    showResult(this, output);
    for (const name of output.calli_saved_loras ?? []) offerLora(name);
  };
}

/** Refresh the combo lists once for each newly trained LoRA. A cached result repeats the name. */
const offeredLoras = new Set();
function offerLora(name) {
  if (offeredLoras.has(name)) return;
  offeredLoras.add(name);
  app.refreshComboInNodes();
}

function markPickedCandidate(node) {
  const pick = getWidget(node, "pick").value;
  for (const tile of panels.get(node).content.querySelectorAll(".calli-candidates .calli-tile")) {
    tile.ariaPressed = String([...tile.parentNode.children].indexOf(tile) + 1 === pick);
  }
}

function createTileGrid(className, imageUrls, onSelect) {
  const tiles = imageUrls.map((url, index) => createTile(url, index + 1, (event) => onSelect?.(index + 1, event)));
  return createElement("div", { className: `calli-grid ${className}` }, ...tiles);
}

function createGlyphGrid(node, imageUrls) {
  const selectGlyph = (number, event) =>
    setWidgetValue(node, "which", event.shiftKey ? `${getWidget(node, "which").value}, ${number}` : `${number}`);
  return createTileGrid("calli-glyphs", imageUrls, getWidget(node, "which") && selectGlyph);
}

function createCandidateGrids(node, rows) {
  const hint = translate("Click a candidate to keep it, then run again.");
  const pickCandidate = (number) => setWidgetValue(node, "pick", number);
  return [createElement("p", {}, hint), ...rows.map((urls) => createTileGrid("calli-candidates", urls, pickCandidate))];
}

function createDownloadLink({ filename, subfolder, type }) {
  const href = api.apiURL(`/view?${new URLSearchParams({ filename, subfolder, type })}`);
  const label = `${translate("Download")} ${filename}`;
  return createElement("a", { className: "calli-download", href, download: filename }, label);
}

export function showResult(node, output) {
  const panel = panels.get(node);
  if (!panel) return;
  const { calli_status = [], calli_warnings = [], calli_glyphs = [], calli_candidates = [], files = [] } = output;
  panel.content.replaceChildren(
    ...calli_warnings.map((text) => createElement("p", { className: "calli-warning", role: "alert" }, text)),
    ...calli_status.map((text) => createElement("p", {}, text)),
    ...files.map(createDownloadLink),
    ...(calli_candidates.length ? createCandidateGrids(node, calli_candidates) : []),
    ...(calli_glyphs.length ? [createGlyphGrid(node, calli_glyphs)] : []),
  );
  if (calli_candidates.length) markPickedCandidate(node);
  panel.widget.hidden = !panel.content.hasChildNodes();
  node.setDirtyCanvas(true, true);
}
