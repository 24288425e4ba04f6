// The front-end extension. ComfyUI imports every script in this directory; only this one has side effects.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { localizeChoices, localizeTemplates, reportLanguage } from "./localization.js";
import { addPanel, showResult } from "./panel.js";
import { addStylePicker } from "./style_picker.js";

const isCalliNode = (node) => node.constructor.nodeData?.category?.split("/")[0] === "Calli";

function showResultOnNode(nodeId, output) {
  const node = app.rootGraph.getNodeById(nodeId);
  if (node && output) showResult(node, output);
}

// The classic renderer ignores the schema's `advanced` option, and reads this property of the widget instead.
function hideAdvancedWidgets(node) {
  for (const widget of node.widgets ?? []) {
    if (widget.options?.advanced) widget.advanced = true;
  }
  // It would still leave a blank row for each hidden widget.
  const getLayoutWidgets = node.getLayoutWidgets;
  node.getLayoutWidgets = () => getLayoutWidgets.call(node).filter((widget) => node.showAdvanced || !widget.advanced);
  node.setSize([Math.max(node.size[0], 300), node.computeSize()[1]]);
}

app.registerExtension({
  name: "Calli",

  async init() {
    const href = new URL("calli.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    await localizeTemplates();
  },

  setup() {
    reportLanguage();
    // ComfyUI does not call onExecuted for a node that finishes before the queue request has returned.
    api.addEventListener("executed", ({ detail }) => {
      const isOpenWorkflow = (detail.workflow_id ?? app.rootGraph.id) === app.rootGraph.id;
      if (isOpenWorkflow) showResultOnNode(detail.node, detail.output);
    });
  },

  nodeCreated(node) {
    if (!isCalliNode(node)) return;
    localizeChoices(node);
    if (node.comfyClass === "CalliStyle") addStylePicker(node);
    else addPanel(node);
    hideAdvancedWidgets(node);
  },

  // Results are restored without execution when the user returns to a workflow's tab.
  onNodeOutputsUpdated(outputs) {
    for (const [nodeId, output] of Object.entries(outputs)) showResultOnNode(nodeId, output);
  },
});
