"""The closed word classes of the prompt grammar. Entries are separated by spaces, and `_` joins a phrase."""

from .tokens import Kind

SLIGHTLY, VERY = 0.7, 1.4

# (kind, degree, words). A post-degree prefers the attribute before it, as in 粗一点.
DEGREE_WORDS = (
    (
        Kind.DEGREE,
        SLIGHTLY,
        """slightly slight bit little somewhat tad touch hint dash lightly subtle subtly mildly kind_of sort_of
        稍 稍微 稍稍 稍许 略 略微 微 微微 有点 有点儿 有些 有一点 轻微 少许 少量 些许 偏""",
    ),
    (Kind.POST_DEGREE, SLIGHTLY, "一点 一点儿 一点点 一些 一丢丢 些 点 点儿 少一点 少一些 少点"),
    (
        Kind.DEGREE,
        VERY,
        """very extra much really extremely super ultra highly heavily strongly strong lots a_lot way
        很 非常 极 极其 极度 特别 十分 特 超 超级 巨 最 无比 格外 相当 尽量 尽可能 大量 强烈 明显""",
    ),
    (Kind.POST_DEGREE, VERY, "得很 极了 很多 许多 得多"),
)

FUNCTION_WORDS = {
    Kind.MOSTLY: """mostly mainly primarily predominantly largely more leaning closer
        为主 为基础 为底 打底 主要 偏向 偏重 侧重 更像 更偏 多一点 多一些 多点 多些 大部分""",
    Kind.LESS: "less",
    Kind.COMPARISON: "twice double triple times 比 倍",
    Kind.FORMER: "former first_one 前者 前一个 第一个",
    Kind.LATTER: "latter second_one 后者 后一个 第二个",
    Kind.EACH: "each apiece 各 各自",
    Kind.TOO: "too overly excessively 太 过于 过分 太过",
    Kind.ENOUGH: "enough 够",
    Kind.NEGATION: """not no non un never without w/o neither nothing none avoid avoiding remove removing drop
        skip omit exclude excluding disable cancel minus lose stop hate dislike forget ditch replace swap
        don't dont doesn't doesnt shouldn't shouldnt isn't isnt mustn't needn't won't wouldn't can't cannot didn't
        aren't weren't wasn't
        instead_of rather_than in_place_of other_than anything_but everything_but anyone_but all_but
        get_rid_of leave_out take_out take_off turn_off free_of never_mind away_from apart_from unlike
        不 不要 不用 不是 不必 不需 不需要 不能 不许 不可 不可以 不得 别 无 非 没 没有 勿 请勿 切勿 莫 免 甭 无需
        无须 毋需 用不着 用不到 避免 避开 去掉 去除 除去 除掉 取消 排除 删除 删掉 移除 拿掉 关闭 关掉 禁止 拒绝
        没必要 没有必要 与其 far_from
        讨厌 放弃 而非 而不是 代替 替代 取代 替换 换掉 省略 减少""",
    Kind.POST_NEGATION: """off free false excluded unwanted unnecessary wrong bad_idea unsuitable
        除外 以外 之外 算了 免了 否 不好看 不合适 看不懂""",
    Kind.EXCEPT: "except 除了 除",
    Kind.CHANGE: "change switch convert turn",
    Kind.REPLACED_BY: "换成 换为 改成 改为 改用 换用 变成 变为 转成 转为 替换成 替换为",
    Kind.AND: "and nor plus & + / 、 和 与 及 以及 跟 同 还有",
    Kind.ALSO: "also 还 还要 也要 再加 而且 并且 且 并 又 同时",
    Kind.OR: "or 或 或者 或是",
    Kind.BUT: "but yet though although however then instead just only nothing_but 但 但是 不过 而 而是 然后 只 只要",
    Kind.WITH: """with add adding added put include including having
        加 加上 加入 添加 带 带有 带着 配 配上 搭配 盖 盖上 掺 融入 辅以""",
    Kind.TO: "to into toward towards",
    Kind.USE: "in use using as like 用 以 使用 采用 选用 按 按照 依照 像 类似 接近 照着",
    Kind.IMITATE: """style_of hand_of manner_of calligraphy_of calligraphy_by handwriting_of calligrapher imitate
        imitating mimic emulate after a_la inspired_by 模仿 仿 仿照 仿写 临 临摹 效仿 师法 取法 书家 书法家""",
    Kind.BY: "by of from",
    Kind.FOR: "for dedicated_to gift_to 给 送给 写给 赠 赠给 赠予 献给 送 致",
    Kind.ABOUT: "about saying says reads reading titled entitled called named 关于 描写 内容 主题 题目",
    Kind.AUTHOR: "author poet text_by words_by 作者 原作者 诗人 词人",
    Kind.WRITE: """write writes writing written wrote copy copying transcribe draw render rendered paint
        写 书写 抄 抄写 抄录 誊写 题写 来写 写出 写下 生成""",
    Kind.POSSESSIVE: "'s 的 之 版",
    Kind.ARTICLE: "a an the some any my his her our this that one_of",
    Kind.STYLE_NOUN: """script scripts style styles hand hands handwriting font typeface calligraphy brush brushwork
        brushstrokes stroke strokes line lines character characters letters lettering glyphs manner work look effect
        effects feel feeling texture ink weight ti shu shufa fengge
        书 体 字 字体 字形 字迹 书体 书法 书风 风格 风 笔 笔法 笔意 笔画 笔划 笔触 笔迹 笔锋 用笔 线条 毛笔 毛笔字
        效果 感 感觉 质感 味道 韵味 味 样子 特点 墨 墨色 墨迹 墨水 结体 结构 文字 汉字 作品 字帖 手迹""",
    Kind.TEXT_NOUN: """poem poems poetry verse verses lyric lyrics ode essay quote quotation sonnet prose sutra
        诗 词 赋 诗词 诗句 诗歌 诗文 诗作 词作 古诗 唐诗 宋词 绝句 律诗 名句 名言 名篇 语录 句子 文章 散文""",
    Kind.ANNOTATION: """seals stamp stamps chop signature signed inscription colophon dedication
        印章 印 章 图章 闲章 名章 印文 盖章 钤印 落款 题款 款 署名 签名 题跋 上款""",
    Kind.PAGE_NOUN: """paper background margin margins border borders frame spacing gap gaps grid canvas image page
        size opacity resolution aspect punctuation watermark color colour shadow outline
        纸 纸张 宣纸 背景 底 底色 边框 框 边 边距 间距 行距 字距 留白 格子 格线 画面 画布 图片 画幅 尺寸 字号 大小
        透明度 不透明度 分辨率 标点 标点符号 水印 色 颜色 阴影 描边 连笔 长宽比 宽高比""",
    Kind.UNIT: """px pixels pt cm mm dpi inch inches k x column columns row rows words copies
        个 列 排 句 首 幅 副 对 块 枚 遍 次 年 月 日 号 尺 寸 厘米 毫米 像素 言 页""",
    Kind.FILLER: """i i'd i'm i'll it it's its is are be being been was am me we you they them please thanks thank
        want wanted need needed needs required necessary would could can should will shall may do does make made
        making keep give get go let let's try prefer love looks looking something anything so quite rather fairly
        pretty all at on both either even ever possible okay ok yes true is_fine be_fine that's_fine works
        chinese blend blended blending mix mixed mixing mixture combine combined combination merge cross fusion
        between halfway equal equally evenly ratio proportion respectively rest remainder remaining roughly around
        approximately master emperor dynasty text not_only not_just why_not don't_forget do_not_forget
        as_long_as so_long_as than what have care how_about what_about no_doubt
        请 帮 帮我 给我 为我 我 你 我们 它 要 想 想要 需要 希望 喜欢 打算 考虑 要求 麻烦 谢谢 来 成 写成 出 为 是 再
        更 更加 比较 较 有 得 地 了 吧 吗 呢 啊 呀 哦 嘛 就 都 也 把 将 让 使 从 能 可以 可 会 应该 必须 一定 还是
        即可 就好 就行 都行 也行 行吗 行不行 好吗 好了 最好 那样 那种 那么 这样 这种 这么 一样 一般 般 似的 那个 这个
        一个 一首 一幅 一张 一副 一下 一种 任何 随便 什么 弄 搞 做 变 显得 看起来 拉 压 调 保持 处理 出现 试试 选 选择
        混合 融合 结合 组合 混搭 兼具 介于 之间 占 占比 比例 比重 权重 分别 依次 其余 其中 剩下 剩余 为辅 大约 约
        大概 左右 平均 先生 老师 大师 禅师 名家 古人 正文 整体 中文 中国 多 怎么 含 包含 既 千万 他
        能不能 可不可以 要不要 是不是 好不好 有没有 不仅 不但 不只 不光 不妨 不如 要不 不然 别忘了 不要忘了 不能没有
        少不了 差不多 是否 能否 可否""",
    # Everyday words that contain an alias or a negation, or that would otherwise pass for a personal name.
    Kind.IGNORED: """sushi japanese korean asian oriental zen ancient classical traditional simplified modern han tang
        song ming qing yuan qin jin mr mrs ms no_frills best_quality high_quality new_year spring_festival
        xi'an chang'an long_live make_it_official light_blue dark_red dark_blue
        一行 两行 单行 多行 每行 换行 分行 进行 银行 旅行 流行 可行 不行 行云流水 行气 草稿 潦草 草原 小草原 大草原
        细节 仔细 详细 细腻 细致 细心 精细 粗细 粗糙 粗犷 粗略 擅长 长度 长短 宽度 高度 浓淡 干净 淡雅 楷模 隶属 篆刻
        不错 不同 不羁 不俗 不凡 不拘一格 无为
        是非 别致 别样 别人 分别是 非凡 无限 无瑕 繁体 简体 主体 立体 具体 形体 大体 总体
        唐代 唐朝 唐人 唐风 宋代 宋朝 宋人 北宋 南宋 唐宋 魏晋 秦代 秦朝 秦汉 汉代 汉朝 元代 明代 清代 东晋 周末 周年
        周正 高清 高级 高雅 高古 高端 高贵 高质量 高大上 高大 方正 方形 方块 方笔 方圆 方折 方整 方便 方式 方向 方法
        金粉 金黄 金箔 金属 金光 白文 白描 朱文 朱砂 朱红 黄金 米黄 米白 米字格 田字格 田园 江南 江湖 江山 石头 毛边
        毛糙 张扬 张力 王者 王道 严谨 严肃 严整 庄重 庄严 端庄 温柔 温润 温暖 温和 温婉 舒展 舒服 舒缓 沈稳 陈旧
        任意 任性 余韵 夏天 夏日 马年 马上 牛年 苏州 郑重 凌厉 凌乱 洪荒 程度 程序 尤其 范围 范本 范例 叶子 柳树 柳叶
        梅花 雷霆 钱币 贺卡 贺词 贺岁 谢意 齐整 许可 何种 于是 胡乱 康健 宁静 祝福 祝寿 祝贺 顾客 武侠 易读 章法
        文艺 文雅 文人 文化 文静 文案 文本 文风 文气 文创 文件 文房 纪念 否则""",
}
