"""Render the images of the README and the model card with the bundled weights: `python docs/gallery.py`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from calli_model import CalliPipeline, CharIndex, Glyph
from calli_model.piece.compose import Trimmings, compose
from calli_model.piece.render import paint
from calli_model.prompt.vocabulary import ATTRIBUTES, SCRIPTS, get_english_name
from calli_model.rendering.ink_settings import SOLID

OUTPUT_DIRECTORY = Path(__file__).parent / "images"
BACKGROUND_COLOR = (226, 222, 212)
SHEET_WIDTH, GAP = 1600, 16  # px
SPECIMEN_TEXT = "永和春江山水清明道德"
pipe = CalliPipeline.load()


def render_piece(text, prompt, format, trimmings=None, **paint_options):
    glyphs = pipe.write(CharIndex.of(text, traditional=True), prompt)
    return paint(compose(pipe, glyphs, format, trimmings)[0], **paint_options).image


def create_signature(source=""):
    return Trimmings(f"{source} 丙午冬 清风书", seals=["清风", "墨趣"], leading_seal="长乐", traditional=True)


def join_horizontally(images):
    """Scale `images` to the common height at which they fill SHEET_WIDTH."""
    height = round((SHEET_WIDTH - GAP * (len(images) + 1)) / sum(image.width / image.height for image in images))
    row, left = Image.new("RGB", (SHEET_WIDTH, height + 2 * GAP), BACKGROUND_COLOR), GAP
    for image in images:
        width = round(image.width * height / image.height)
        row.paste(image.resize((width, height), Image.Resampling.LANCZOS), (left, GAP))
        left += width + GAP
    return row


def join_vertically(images, overlap=0):
    return Image.fromarray(np.vstack([np.asarray(image)[overlap * bool(row) :] for row, image in enumerate(images)]))


def add_detail(image, center, crop_width=520):
    """Show `image` beside an unscaled crop around `center`, given as fractions of its width and height."""
    height = round((SHEET_WIDTH - 3 * GAP - crop_width) * image.height / image.width)
    left, top = round(center[0] * image.width - crop_width / 2), round(center[1] * image.height - height / 2)
    return join_horizontally([image, image.crop((left, top, left + crop_width, top + height))])


def render_specimen(label: str, glyphs: list[Glyph], cell_size: int = 80) -> Image.Image:
    label_width = 270
    row = Image.new("L", (label_width + cell_size * len(glyphs), cell_size), 255)
    ImageDraw.Draw(row).text((8, cell_size / 2), label, 70, anchor="lm", font_size=15)
    for index, glyph in enumerate(glyphs):
        row.paste(glyph.image(cell_size, SOLID), (label_width + index * cell_size, 0))
    return row


def save_ink_examples():
    title = render_piece("山高水长", "行书 苏轼 飞白", "横幅", Trimmings(seals=["清风"]), width=4096)
    poem = "朝辞白帝彩云间，千里江陵一日还。两岸猿声啼不住，轻舟已过万重山。"
    scroll = render_piece(poem, "草书 王铎", "横幅", create_signature("李白诗"), width=4096)
    rows = [add_detail(title, (0.40, 0.55)), add_detail(scroll, (0.62, 0.42))]
    join_vertically(rows, GAP).save(OUTPUT_DIRECTORY / "ink.jpg", quality=88)


def save_gallery():
    spring = "春眠不觉晓，处处闻啼鸟。夜来风雨声，花落知多少。"
    tower = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
    river = "千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江雪。"
    night = "床前明月光，疑是地上霜。举头望明月，低头思故乡。"
    couplet_title = Trimmings(title="万象更新", traditional=True)
    rows = [
        [
            render_piece(spring, "楷书 欧阳询", "条幅", create_signature("孟浩然春晓")),
            render_piece(tower, "行书 米芾", "中堂", create_signature("王之涣诗"), paper="silk"),
            render_piece("天增岁月人增寿\n春满乾坤福满门", "楷书 魏碑", "对联", couplet_title, paper="red"),
            render_piece(river, "瘦金体", "条幅", create_signature("柳宗元江雪"), paper="磁青", ink="gold"),
        ],
        [
            render_piece(night, "篆书 粗", "斗方", create_signature("李白诗"), paper="rubbing"),
            render_piece("清风明月", "隶书 何绍基", "扇面", create_signature()),
        ],
    ]
    join_vertically(list(map(join_horizontally, rows)), GAP).save(OUTPUT_DIRECTORY / "gallery.jpg", quality=86)


def save_specimens():
    config = pipe.config
    prompts = [
        (script, style)
        for script in SCRIPTS
        for style, scripts in pipe.styles.items()
        if scripts[0] == script or config.get_embedding_name(style, script) != style
    ]
    prompts += [("颜真卿", attribute) for attribute in ATTRIBUTES]
    rows = [
        render_specimen(", ".join(map(get_english_name, words)), pipe.write(SPECIMEN_TEXT, " ".join(words)))
        for words in prompts
    ]
    join_vertically(rows).quantize(8).save(OUTPUT_DIRECTORY / "styles.png", optimize=True)


if __name__ == "__main__":
    save_ink_examples()
    save_gallery()
    save_specimens()
