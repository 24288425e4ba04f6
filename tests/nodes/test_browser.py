"""The nodes in ComfyUI's front end. This needs COMFYUI_DIR, and Chromium on PATH."""

import json
import shutil

import pytest
from comfy_fixtures import RELEASED_WORKFLOWS
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

from training.bench.comfyui import PACK_NAME

pytest_plugins = ["comfy_fixtures"]
pytestmark = pytest.mark.slow
TIMEOUT_MS = 300_000
SETTINGS = {
    "Comfy.TutorialCompleted": True,
    "Comfy.Workflow.Persist": False,
    "Comfy.Minimap.Visible": False,
    "LiteGraph.Canvas.MaximumFps": 3,  # software rendering competes with the server for the CPU
}


class Editor:
    """A browser tab on the server. ComfyUI takes its language from the browser, as it does for a new user."""

    def __init__(self, browser, server, locale):
        server.send_request("settings", SETTINGS)
        self.page = browser.new_page(locale=locale, viewport={"width": 1600, "height": 950})
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.goto(server.url)
        self.page.wait_for_function("window.app?.extensionManager?.workflow.activeWorkflow")

    def load_workflow(self, path):
        self.page.evaluate("workflow => app.loadGraphData(workflow)", json.loads(path.read_bytes()))

    def load_template(self, name):
        self.load_workflow(ROOT / f"workflows/{name}.json")

    def evaluate_on_node(self, node_type, function, argument=None):
        script = f"([type, argument]) => ({function})(app.graph.findNodesByType(type)[0], argument)"
        return self.page.evaluate(script, [node_type, argument])

    def set_values(self, node_type, **values):
        script = """(node, values) => {
            for (const widget of node.widgets.filter(widget => widget.name in values)) {
                widget.value = values[widget.name];
                widget.callback?.(widget.value);
            }
        }"""
        self.evaluate_on_node(node_type, script, values)

    def get_values(self, node_type):
        return self.evaluate_on_node(node_type, "node => Object.fromEntries(node.widgets.map(w => [w.name, w.value]))")

    def get_output(self, node_type):
        return self.evaluate_on_node(node_type, "node => app.nodeOutputs[node.id]")

    def run_workflow(self):
        """Queue the workflow and wait for it. Return its error message, or None, and the types of the cached nodes."""
        return self.page.evaluate("""() => new Promise((resolve, reject) => {
            let cached = [];
            const listen = (event, listener) => app.api.addEventListener(event, ({detail}) => listener(detail));
            listen("execution_cached", ({nodes}) => cached = nodes.map(id => app.graph.getNodeById(id)?.type));
            listen("execution_success", () => resolve([null, cached]));
            listen("execution_error", ({exception_message}) => resolve([exception_message, cached]));
            app.queuePrompt(0).then(isQueued => isQueued || reject(JSON.stringify(app.lastNodeErrors)));
        })""")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture(scope="module")
def english(browser, server):
    return Editor(browser, server, "en-US")


@pytest.fixture(scope="module")
def chinese(browser, server):
    return Editor(browser, server, "zh-CN")


def test_style_picker_shows_specimens_and_gives_a_prompt(english):
    english.load_template("write")
    english.set_values("CalliStyle", script="隶书 Clerical script")
    assert english.page.locator(".calli-gallery .calli-tile", has_text="颜真卿").count() == 0
    tile = english.page.locator(".calli-gallery .calli-tile", has_text="伊秉绶")
    tile.click()
    expect(tile).to_have_attribute("aria-pressed", "true")
    expect(tile.locator("img")).not_to_have_js_property("naturalWidth", 0)
    english.page.wait_for_function("""() => {
        const image = document.querySelector(".calli-specimen");
        return decodeURIComponent(image.src).includes("伊秉绶") && image.complete && image.naturalWidth;
    }""")
    english.set_values("CalliWrite", text="永", inscription="", seals="")
    assert english.run_workflow()[0] is None
    assert english.get_values("CalliStyle")["calligrapher"].startswith("伊秉绶")
    assert len(english.get_output("CalliWrite")["images"]) == 1


def test_new_nodes_have_fixed_seeds(english):
    script = """type => LiteGraph.createNode(type).widgets.find(w => w.name === "control_after_generate").value"""
    node_types = ("CalliEncode", "CalliSampler", "CalliRedo", "CalliCompose", "CalliTrainLoRA", "CalliSaveFont")
    assert {english.page.evaluate(script, node_type) for node_type in node_types} == {"fixed"}


def test_redo_keeps_the_other_glyphs_and_the_clicked_candidate(english):
    english.load_template("redo")
    assert english.run_workflow()[0] is None
    expect(english.page.locator(".calli-content", has_text="春眠不覺曉")).to_be_visible()  # CharIndex ends at once
    original = english.get_output("CalliSampler")["calli_glyphs"]

    def list_changes():
        return [a != b for a, b in zip(original, english.get_output("CalliRedo")["calli_glyphs"], strict=True)]

    assert list_changes() == [False, False, False, False, True]  # 晓 selects 曉
    panel = english.page.locator(".calli-content", has=english.page.locator(".calli-candidates"))
    panel.locator(".calli-glyphs .calli-tile").nth(1).click()
    english.run_workflow()
    first_candidate = english.get_output("CalliRedo")["calli_glyphs"][1]
    panel.locator(".calli-candidates .calli-tile").nth(2).click()
    _, cached_types = english.run_workflow()
    assert "CalliSampler" in cached_types and list_changes() == [False, True, False, False, False]
    assert english.get_values("CalliRedo")["pick"] == 3
    assert english.get_output("CalliRedo")["calli_glyphs"][1] != first_candidate


def test_a_warning_shows_on_its_node_until_it_is_corrected(english):
    english.load_template("inscribe-picture")
    english.set_values("CalliCompose", seals="李花")
    english.run_workflow()
    warning = english.page.locator(".calli-warning", has_text="花")
    expect(warning).to_be_visible()
    english.set_values("CalliCompose", seals="李白")
    english.run_workflow()
    expect(warning).to_have_count(0)


@pytest.mark.parametrize(
    ("template", "node_type", "name", "signature"),
    [("font", "CalliSaveFont", "柳公权", b"\0\1\0\0"), ("practice-sheet", "CalliSavePiece", "永和九年", b"%PDF")],
)
def test_a_saved_file_downloads_and_is_not_written_again(english, template, node_type, name, signature):
    english.load_template(template)
    assert english.run_workflow()[0] is None
    with english.page.expect_download() as download:
        english.page.locator(".calli-download:visible").click()
    assert name in download.value.suggested_filename and download.value.path().read_bytes().startswith(signature)
    assert node_type in english.run_workflow()[1]


def test_a_trained_lora_can_be_chosen_at_once(english):
    english.load_template("train-lora")
    english.set_values("CalliTrainLoRA", name="试笔", steps=2)
    assert english.run_workflow()[0] is None
    english.page.wait_for_function("""() => LiteGraph.createNode("CalliLoRALoader").widgets[0].options.values
        .includes("试笔.safetensors")""")


@pytest.mark.parametrize("path", RELEASED_WORKFLOWS, ids=lambda path: path.stem)
def test_a_released_workflow_keeps_its_values_and_links(english, server, path):
    english.load_workflow(path)
    prompt = english.page.evaluate("async () => (await app.graphToPrompt()).output")
    for node_id, expected in server.load_workflow(path).items():
        assert {name: prompt[node_id]["inputs"][name] for name in expected["inputs"]} == expected["inputs"]


def test_chinese_templates_choices_warnings_and_errors(chinese):
    page = chinese.page
    page.evaluate("() => { app.extensionManager.command.execute('Comfy.BrowseTemplates') }")
    page.get_by_text(PACK_NAME, exact=True).first.click()
    page.get_by_text("题画", exact=True).first.click()
    page.wait_for_function("app.graph.findNodesByType('CalliInscribe').length")
    assert chinese.get_values("Note")["text"].startswith("载入自己的图像")
    labels = chinese.evaluate_on_node(
        "CalliCompose", "({widgets: [w]}) => w.options.values.map(w.options.getOptionLabel)"
    )
    assert labels[:2] == ["自动", "条幅"]

    chinese.set_values("CalliCompose", seals="李花", seed=1)
    chinese.set_values("CalliInscribe", ink="不是颜色")
    message, _ = chinese.run_workflow()
    assert "题画" in message and "墨色" in message and "color" not in message
    warnings = "".join(chinese.get_output("CalliCompose")["calli_warnings"])
    assert warnings and not any(char.isascii() and char.isalpha() for char in warnings), warnings
    chinese.set_values("CalliInscribe", ink="金")
    assert chinese.run_workflow()[0] is None


@pytest.mark.parametrize("query", ["seal", "poem", "印章", "落款", "对联"])
def test_search_finds_the_nodes(chinese, query):
    page = chinese.page
    page.keyboard.press("Escape")
    page.evaluate("() => app.extensionManager.command.execute('Workspace.SearchBox.Toggle')")
    page.get_by_role("dialog").get_by_role("combobox").fill(query)
    expect(page.get_by_role("dialog").get_by_text("章法布局").first).to_be_visible(timeout=20_000)
    page.keyboard.press("Escape")


def test_help_page_opens_in_chinese(chinese):
    chinese.load_template("redo")
    chinese.evaluate_on_node("CalliRedo", "node => app.canvas.select(node)")
    chinese.page.get_by_test_id("selection-toolbox").locator("button:has([class*=lucide--info])").click(timeout=20_000)
    expect(chinese.page.get_by_text("点击最好的候选，再运行一次即可保留")).to_be_visible(timeout=20_000)
