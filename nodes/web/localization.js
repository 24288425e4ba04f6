// What ComfyUI's own translation files cannot cover: the server's messages, combo labels and template names.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const PACK_NAME = decodeURIComponent(new URL(import.meta.url).pathname.split("/").at(-2));
const BILINGUAL_LABEL = /^(\p{Script=Han}+) (\p{ASCII}+)$/u;
let translations = {};

const getLocale = () => app.extensionManager.setting.get("Comfy.Locale") ?? "en";
const getTranslations = () => translations[getLocale().split("-")[0]]?.calli ?? {};

/** Return the translation of an English string from locales/<language>/main.json. */
export const translate = (text) => getTranslations().strings?.[text] ?? text;

/** Return the label of a combo value. Saved workflows keep the value, such as "条幅 scroll", in every language. */
export function getChoiceLabel(value) {
  const [, chinese, english] = BILINGUAL_LABEL.exec(value) ?? [];
  if (!chinese) return translate(value);
  return getLocale().startsWith("zh") ? chinese : `${english} (${chinese})`;
}

export function localizeChoices(node) {
  for (const widget of node.widgets ?? []) {
    if (widget.type === "combo") widget.options.getOptionLabel = getChoiceLabel;
    if (widget.type === "toggle") Object.assign(widget.options, { on: translate("true"), off: translate("false") });
  }
}

/** Tell the server this client's language before each prompt. An event listener could not delay the prompt until then. */
export function reportLanguage() {
  const queuePrompt = api.queuePrompt.bind(api);
  api.queuePrompt = async (...parameters) => {
    const body = JSON.stringify({ client_id: api.clientId, language: getLocale() });
    await api.fetchApi("/calli/language", { method: "POST", body });
    return queuePrompt(...parameters);
  };
}

/** List this pack's templates under their translated names, which the server also serves. */
export async function localizeTemplates() {
  translations = await api.getCustomNodesI18n();
  const getWorkflowTemplates = api.getWorkflowTemplates.bind(api);
  api.getWorkflowTemplates = async () => {
    const templates = await getWorkflowTemplates();
    templates[PACK_NAME] &&= templates[PACK_NAME].map((name) => getTranslations().templates?.[name]?.name ?? name);
    return templates;
  };
}
