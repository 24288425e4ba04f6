"""Collect the spellings of each word, so that a script's form can be looked up through any of them."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path

from calli_model.text.variants import convert_with_opencc

from .conversion import read_opencc_dictionary
from .downloads import find_downloads, read_unihan_field

# Model-labelled, mostly from Unihan's kSemanticVariant, which also links different words (硬 and 應, 蠟 and 蜡).
_REVIEWED_GROUPS = """
疎疏踈 劒劍劔 遶繞 慙慚 棹櫂 絃弦 鬬鬥鬪鬭 臯皋 斾旆 堦階 妬妒 莓苺 牋箋 廻迴回囘 飜翻 馿驢 檝楫 暎映 棊棋碁 鱠膾 鏁鎖
竝並 峩峨 筯箸 飈飆飇飚 墻牆 呌叫 袴絝褲 嚬顰 癯臞 閙鬧 緜綿 栢柏 鰲鼇 讐讎 悞誤 蒨茜 怱悤匆 迺乃廼 棃梨 欵款 讌宴
嚥咽 鸎鶯鶑 鷃鴳 磵澗 輙輒 趂趁 覊羈羇覉 覷覰 効效 竚佇 牕窻窗窓 慾欲 挼捼 倖幸 汚汙污 吊弔 偪逼 痾疴 鎚錘 塤壎 飡餐
塲場 斵斲 幙幕 郄郤 烱炯 舃舄 崧嵩 澣浣 蚋蜹 飱飧 勅敕 耰櫌 氊氈 阨阸 噉啖啗 倐倏 婀娿 碪砧 躭耽 粃秕 胷胸匈 轝輿 箒帚
窶寠 厠廁 槖橐 炁氣 頴穎 濶闊 艶豔艷 蒭芻 恡吝悋 鸜鴝 舡船 炰炮 澁澀濇 斚斝 狥徇 朞期 舘館 甖罌 犇奔 麄粗麤 裌袷 荳豆
囓齧嚙 甦穌 週周 蒓蓴 崪崒 樷叢 闗關 菓果 貎貌 綳繃 羗羌 袵衽 廕蔭 欝鬱 燐粦磷 埜野 蓺藝埶 斅斆 畊耕 蔾藜 刼劫刦刧
緫總 糺糾 竪豎 畆畝 槨椁 髩鬢鬂 磥磊 濵濱 騐驗 臕膘 壍塹 餙飾 觝牴 甆瓷 墖塔 騘驄 欞櫺 隲騭 覇霸 趦趑 賫齎賷 膓腸 頋顧
敍敘 逓遞 娬嫵 葯藥 慽慼 廹迫 蠏蟹 臝裸躶 沲沱 煅鍛 溯遡泝 鈆鉛 炤照 閧鬨 鵞鵝 臈臘 縚絛 堘塍 韮韭 嘩譁 稾稿 畵畫 崘崙
糓穀 飃飄 曡疊 冩寫 噏吸 贐賮 篴笛 蘐萱 衂衄 酧酬 餚肴 觔斤 蠍蝎 牠它 猨猿蝯 媿愧 醆盞琖 怳恍 帬裙 秔粳稉 剗鏟 盌椀碗
筦管 螘蟻 駞駝 瓈璃 陁陀 袠帙 蹏蹄 齩咬 颿帆 齅嗅 歗嘯 螾蚓 敺驅 頟額 凴憑 嬭奶 阬坑 眎視 鼃蛙 樐艪櫓艣 瑇玳 揑捏
罋甕瓮 忼慷 宂冗 桮杯盃 珮佩 黛黱 凈淨 憔䩌 撼㨔 髭頿 岷𡼐 掬匊 坂阪 汴汳 薤䪥 犁𤛿犂 衿襟䘳 奩匳籢 璇璿 紜𧶊 殻殼㱿
輭軟 楞棱 鮓鮺 脇脅 貊貉 韈襪韤 隮躋 鱷鰐𧊜 鍋𩰫 煑煮䰞 囈寱 寂𡧯 鳶𪀝 樽罇尊 綵彩 逕徑 蘂蕊蘃橤 髯𩓾 髓髄 逈迥 菴庵
挲挱 皂皁 蹔暫 穉稚 鵶鴉 駡罵 藁稾 鎸鐫 虀齏韲 藂叢 搆構 牓榜 諠喧 虵蛇 睠眷 糵糱 呪咒 毘毗 踪蹤 臙胭 瑠琉 瓌瑰 啣銜
嵓巖岩 搥捶 醤醬 穏穩 謡謠 淛浙 頽頹 鳬鳧 巘巚 懃勤 藴蘊 褭裊嫋 羃冪 斸劚 秖祇秪 簷檐 鞵鞋 僊仙 谿溪 歎嘆 跡迹蹟 煙烟
彫雕 脩修 昇升陞 鍊煉 翫玩 霑沾 汎泛 闇暗 塚冢 鉅巨 卻却 攜携擕 強强彊 棲栖 筍笋 鷄雞 溼濕 箇個 綫線 蝨虱 簑蓑 掛挂
纔才 佈布 誌志 麴麯 麵麪 逰遊 巌巖 覧覽 従從 鷰燕 冏囧 丱卝 卨禼 衘銜 尅剋 塩鹽 竃竈 鍳鑑 柂柁杝 氲氳 丫椏
"""


def collect_variants(downloads: Path) -> dict[str, str]:
    """Character -> its other spellings. Those that differ only in glyph shape come first."""

    def read_lines(name: str) -> list[str]:
        lines = find_downloads(downloads, name)[0].read_text("utf-8").splitlines()
        return [line.strip() for line in lines if not line.startswith("#")]

    chars = "\n".join(map(chr, range(0x3400, 0xA000)))
    groups = read_lines("Allographs.txt")
    groups += [
        char + chr(int(value.split()[0].split("<")[0][2:], 16))
        for char, value in read_unihan_field(downloads, "Variants", "kZVariant").items()
    ]
    for direction in ("t2tw", "t2hk"):
        groups += [old + new for old, new in zip(chars, convert_with_opencc(chars, direction), strict=True)]
    groups += _REVIEWED_GROUPS.split()
    seal_variants = read_opencc_dictionary(find_downloads(downloads, "SealVariants.txt")[0])
    groups += [char + spellings[0] for char, spellings in seal_variants.items()]

    neighbors: dict[str, str] = defaultdict(str)
    for group in groups:
        for first, second in combinations(dict.fromkeys(group), 2):
            neighbors[first] += second
            neighbors[second] += first
    return {
        char: "".join(dict.fromkeys(others + "".join(neighbors[other] for other in others))).replace(char, "")
        for char, others in sorted(neighbors.items())
    }
