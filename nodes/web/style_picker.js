// Calli Style's specimens: one of the current choice, and a gallery of the calligraphers of the chosen script.
import { api } from "../../scripts/api.js";
import { addElementWidget, createElement, createTile, getWidget, onWidgetChange, setWidgetValue } from "./elements.js";
import { getChoiceLabel } from "./localization.js";

const AUTO = "auto";
const DEBOUNCE_MS = 250;

const getSpecimenUrl = (choices) => api.apiURL(`/calli/specimen?${new URLSearchParams(choices)}`);

export function addStylePicker(node) {
  const inputs = node.constructor.nodeData.input.required;
  const scriptsByCalligrapher = inputs.calligrapher[1].calli_scripts;
  const specimen = createElement("img", { className: "calli-specimen", alt: "" });
  const gallery = createElement("div", { className: "calli-grid calli-gallery" });
  const element = createElement("div", { className: "calli-panel calli-picker" }, specimen, gallery);
  const getValue = (name) => getWidget(node, name).value;
  const listCalligraphers = () =>
    Object.keys(scriptsByCalligrapher).filter(
      (name) => getValue("script") === AUTO || scriptsByCalligrapher[name].includes(getValue("script")),
    );
  addElementWidget(node, "calli_picker", element, { getMinHeight: () => 330 });

  // Each specimen takes the model a moment, so load one at a time and leave the browser's other connections free.
  let isLoading = false;
  const visibleImages = new Set();
  async function loadVisibleImages() {
    if (isLoading) return;
    isLoading = true;
    for (const image of visibleImages) {
      visibleImages.delete(image);
      observer.unobserve(image);
      if (!image.isConnected) continue;
      image.src = image.dataset.url;
      await image.decode().catch(() => {}); // a failed specimen leaves its tile blank, with its name
    }
    isLoading = false;
  }
  const observer = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) visibleImages.add(entry.target);
    loadVisibleImages();
  });

  function showGallery() {
    const tiles = listCalligraphers().map((name) => {
      const tile = createTile(null, getChoiceLabel(name), () => setWidgetValue(node, "calligrapher", name));
      tile.value = name;
      tile.firstChild.dataset.url = getSpecimenUrl({ script: getValue("script"), calligrapher: name, length: 2 });
      observer.observe(tile.firstChild);
      return tile;
    });
    gallery.replaceChildren(...tiles);
  }

  let timer;
  function showChoice() {
    for (const tile of gallery.children) tile.ariaPressed = String(tile.value === getValue("calligrapher"));
    clearTimeout(timer);
    timer = setTimeout(() => {
      specimen.ariaBusy = "true";
      specimen.src = getSpecimenUrl(Object.keys(inputs).map((name) => [name, getValue(name)]));
    }, DEBOUNCE_MS);
  }
  specimen.onload = specimen.onerror = () => (specimen.ariaBusy = "false");

  onWidgetChange(node, "script", () => {
    const calligraphers = listCalligraphers();
    if (![AUTO, ...calligraphers].includes(getValue("calligrapher"))) {
      setWidgetValue(node, "calligrapher", calligraphers[0] ?? AUTO);
    }
    showGallery();
  });
  for (const name of Object.keys(inputs)) onWidgetChange(node, name, showChoice);

  const onConfigure = node.onConfigure;
  node.onConfigure = function (...parameters) {
    onConfigure?.apply(this, parameters);
    showGallery();
    showChoice();
  };
  showGallery();
  showChoice();
}
