"""The traditional words that share one simplified character. The lists are model-labelled."""


def _parse_groups(groups: str) -> dict[str, str]:
    return {group[0]: group[2:] for group in groups.split()}


# Choosing the wrong reading writes another word. The first reading is the default.
DISTINCT_READINGS = _parse_groups("""
里:里裏 发:發髮 干:干乾幹 云:雲云 钟:鐘鍾 余:餘余 几:幾几 台:臺台檯颱 须:須鬚 征:征徵 谷:谷穀 后:後后 舍:舍捨 冲:衝沖
辟:辟闢 历:歷曆 制:制製 只:只隻 曲:曲麴 尽:盡儘 御:御禦 复:復複覆 范:範范 术:術朮 朴:樸朴 筑:築筑 系:繫系係 郁:鬱郁
获:獲穫 姜:姜薑 仆:僕仆 卜:卜蔔 丰:豐丰 咸:咸鹹 松:松鬆 面:面麵 丑:醜丑 汇:匯彙 斗:斗鬥 涂:塗涂 准:準准 脏:髒臟
苹:蘋苹 吁:吁籲 秋:秋鞦 千:千韆 了:了瞭 出:出齣 划:劃划 别:別彆 刮:刮颳 胡:胡鬍 表:表錶 板:板闆 签:簽籤 纤:纖縴
坛:壇罈 团:團糰 当:當噹 恶:惡噁 致:致緻 志:志誌 沈:沈瀋 症:症癥 折:折摺 家:家傢 淀:澱淀 据:據据 叶:葉叶 万:萬万
冬:冬鼕 摆:擺襬 蒙:蒙濛矇 佣:傭佣 借:借藉 苏:蘇甦 卤:滷鹵 喂:喂餵 党:黨党 种:種种 夸:誇夸 帘:簾帘
""")
# Writers have used either spelling for one word, so the choice is never reported.
INTERCHANGEABLE_READINGS = _parse_groups("""
于:於于 游:遊游 回:回迴 采:采採 卷:卷捲 岳:岳嶽 周:周週 注:注註 凶:凶兇 占:占佔 布:布佈 并:並併并 伙:伙夥
咽:咽嚥 托:托託 扎:扎紮 仑:崙侖 昆:昆崑 弥:彌瀰 杆:杆桿 栗:栗慄 饥:飢饑 闲:閒閑 赞:贊讚 尸:屍尸 奸:奸姦
荡:蕩盪 向:向嚮 愈:愈癒 吊:弔吊 挽:挽輓 咨:咨諮 熏:熏燻 克:克剋 凄:淒悽
""")
READINGS = DISTINCT_READINGS | INTERCHANGEABLE_READINGS

# Traditional characters in their own right, although OpenCC replaces them with other variants.
STANDARD_CHARACTERS = "床峰群灶粽吃皂岩肴虱唇秘雇痴霉杠腌昵沄蘖蝎藴醖戯緼輼煴"
# Variants that traditional texts also use. They are converted in simplified text, but are no evidence of it.
SHARED_VARIANTS = (
    "荆黄凉卧况遥摇瑶横虚决宫兹脱厨韵脉耻温咏户葱羡恒没虬厦侣脚吴禄抛剥娱减衮盗谣彦唤峥悦蜕换吕嘘奥粤滚册税匀"
    "争净静筝别强却携挂栖笋迹烟弃猪猫踪叠叙刹潜凭凛泪洒涌晒杰秃焕禀内毁汹渌媪愠氲兑撑凑"
    "凄麽苧亘姹飚疴咤栅跖冲鼹"
)
# Traditional characters too, but so rarely that they are evidence of simplified text.
RARE_IN_TRADITIONAL = "万叶种据术"
