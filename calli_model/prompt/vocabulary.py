"""The names of scripts, styles and attributes, with their aliases in simplified Chinese, English and pinyin.

This module has no imports, so that listing names is instant.
"""


def _parse_alias_table(text: str) -> dict[str, list[str]]:
    """Parse rows of `name: alias, alias`. The first alias is the English name, and a repeated name continues a row."""
    table: dict[str, list[str]] = {}
    for line in text.strip().splitlines():
        name, _, aliases = line.strip().partition(": ")
        table.setdefault(name, []).extend(aliases.split(", "))
    return table


SCRIPTS = _parse_alias_table("""
    楷书: Standard script, standard, regular, kaishu, kaiti, kai, 楷, 楷体, 正楷, 真书, 正书, 大楷, 小楷, 唐楷
    楷书: regular script, block script, zhengkai, zhenshu, xiaokai, 中楷, 楷字
    行书: Semi-cursive script, semi cursive, running, xingshu, xingkai, xing, 行, 行体, 行楷
    行书: running script, running hand, half cursive, xing script, xingti
    草书: Cursive script, cursive, grass, caoshu, xingcao, cao, 草, 草体, 行草, 今草, 小草, 大草, 狂草, 章草
    草书: grass script, grass hand, cao script, kuangcao, zhangcao, caoti
    隶书: Clerical script, clerical, official, lishu, li, 隶, 隶体, 汉隶, 八分书
    隶书: official script, chancery script, li script, liti, hanli, 隶字
    篆书: Seal script, seal, small seal, lesser seal, zhuanshu, xiaozhuan, zhuan, 篆, 篆体, 小篆, 秦篆, 篆文
    篆书: seal style, seal hand, seal calligraphy, seal characters, zhuanti, 篆字, 玉箸篆, 铁线篆
""")

# Well-known calligraphers, works and typefaces. A prompt that names one that the checkpoint lacks is refused.
STYLE_ALIASES = _parse_alias_table("""
    颜真卿: Yan Zhenqing, Yanzhenqin, Yanzhengqin, Yan style, Yanti, Yan, 颜体, 颜鲁公, 颜楷, 多宝塔, 多宝塔碑, 颜
    颜真卿: 颜字, 颜筋, 颜平原, 祭侄文稿, 祭侄稿, 麻姑仙坛记, 颜家庙碑
    颜勤礼碑: Yan Qinli Stele, Yan Qinli, Qinli Stele, Qinli, Qinlibei, Yanqinlibei, 勤礼碑, 颜勤礼, 勤礼
    柳公权: Liu Gongquan, Liu style, Liuti, Liu, 柳体, 柳楷, 玄秘塔碑, 柳, 柳字, 柳骨, 玄秘塔, 神策军碑
    赵孟頫: Zhao Mengfu, Zhao style, Zhaoti, 赵体, 赵孟𫖯, 赵孟俯, 赵孟𬱖, 赵松雪, 赵子昂, 三门记
    赵孟頫: Chao Meng-fu, 赵楷, 赵字, 松雪道人, 胆巴碑
    虞世南: Yu Shinan, 虞体, 虞永兴, 孔子庙堂碑
    智永: Zhiyong, 智永禅师, 释智永
    张即之: Zhang Jizhi
    赵之谦: Zhao Zhiqian
    魏碑: Wei stele, Weibei, Northern Wei, 北魏, 北碑, 魏体, 魏楷, Northern Wei stele, Wei tablet, 魏碑体
    王羲之: Wang Xizhi, Lanting, 王右军, 书圣, 集字圣教序, 圣教序, 兰亭序, 兰亭集序
    王羲之: Wang Hsi-chih, Lantingxu, Lantingji Xu, Orchid Pavilion, Orchid Pavilion Preface, 兰亭, 羲之, 右军, 王体
    米芾: Mi Fu, Mi Fei, 米体, 米元章, 米南宫, 米襄阳, 蜀素帖, 苕溪诗帖
    王铎: Wang Duo, 王觉斯
    傅山: Fu Shan, 傅青主
    郑板桥: Zheng Banqiao, Banqiao, Zheng Xie, 郑燮, 板桥体, 板桥, 六分半书
    邓石如: Deng Shiru, 郑石如, 完白山人
    伊秉绶: Yi Bingshou, 伊墨卿
    何绍基: He Shaoji
    金农: Jin Nong, 金冬心, 漆书
    说文: Shuowen, Shuowen Jiezi, 说文解字
    马善政: Ma Shan Zheng, 马善政楷书, 马善政毛笔楷书
    片冈佑之: Kataoka Yuji, Yuji Kataoka, Yuji Syuku, Yuji
    钟齐志莽: Zhi Mang Xing, Zhi Mang, 志莽行书, 志莽
    龙藏体: Long Cang
    青柳疏石: Aoyagi Soseki, Soseki Aoyagi, Soseki, 青柳疎石
    流江毛草: Liu Jian Mao Cao, Liu Jiang Mao Cao, Liu Jian, 刘建毛草
    青柳衡山: Aoyagi Kouzan, Kouzan Aoyagi, Kouzan
    孙过庭: Sun Guoting, Shupu, 书谱
    祝允明: Zhu Yunming, Zhu Zhishan, 祝枝山
    怀素: Huaisu, 自叙帖
    王献之: Wang Xianzhi
    王宠: Wang Chong
    董其昌: Dong Qichang, 董香光, 董思白, 董玄宰, 董体
    索靖: Suo Jing
    张弼: Zhang Bi
    邓文原: Deng Wenyuan
    李怀琳: Li Huailin
    张瑞图: Zhang Ruitu
    鲜于枢: Xianyu Shu
    徐渭: Xu Wei
    宋高宗: Song Gaozong, 赵构
    黄庭坚: Huang Tingjian, 黄山谷, Huang Shangu, 黄鲁直, 山谷道人, 山谷体, 松风阁诗帖, 松风阁帖, 松风阁
    康里巎巎: Kangli Naonao
    宋克: Song Ke
    陆游: Lu You
    韩道亨: Han Daoheng
    贺知章: He Zhizhang
    宋徽宗: Song Huizong, Huizong, Zhao Ji, slender gold, thin gold, Shoujin, Shoujinti, 赵佶, 瘦金体, 瘦金书, 瘦金
    宋徽宗: Emperor Huizong, Huizong of Song, Shoujinshu, 徽宗
    唐太宗: Tang Taizong, 李世民
    唐玄宗: Tang Xuanzong, 李隆基
    张旭: Zhang Xu
    皇象: Huang Xiang
    欧阳询: Ouyang Xun, Ou style, Outi, 欧体, 欧楷, 九成宫, 九成宫醴泉铭, 九成宫碑, Jiuchenggong, 欧阳率更, 欧字
    褚遂良: Chu Suiliang, 褚体, Chu style, Chuti, 褚楷, 褚河南, 雁塔圣教序, 雁塔圣教, 阴符经
    苏轼: Su Shi, Su Dongpo, 苏东坡, 苏体, 寒食帖, Dongpo, Su Tung-po, 东坡, 东坡体, 东坡居士, 苏子瞻, 黄州寒食帖
    蔡襄: Cai Xiang, 蔡君谟
    草书名家: Cursive masters
    蔡邕: Cai Yong
    钟繇: Zhong Yao, Zhong You, 锺繇
    卫夫人: Wei Furen, Lady Wei
    张芝: Zhang Zhi
    李斯: Li Si, 峄山碑, 会稽刻石, Kuaiji Keshi
    李阳冰: Li Yangbing
    李邕: Li Yong, 李北海
    杨凝式: Yang Ningshi
    文征明: Wen Zhengming, 文徵明
    唐寅: Tang Yin, Tang Bohu, 唐伯虎
    八大山人: Bada Shanren, Zhu Da, 朱耷
    刘墉: Liu Yong
    吴昌硕: Wu Changshuo
    吴让之: Wu Rangzhi
    康有为: Kang Youwei
    弘一: Hongyi, Li Shutong, 李叔同
    齐白石: Qi Baishi
    于右任: Yu Youren
    沈尹默: Shen Yinmo
    林散之: Lin Sanzhi
    毛泽东: Mao Zedong, Mao style, 毛体
    启功: Qi Gong
    赵朴初: Zhao Puchu
    沙孟海: Sha Menghai
    田英章: Tian Yingzhang, 田楷
    舒同: Shu Tong, 舒体
    成亲王: Prince Cheng
    乾隆: Qianlong, 乾隆皇帝
    康熙: Kangxi, 康熙皇帝
    雍正: Yongzheng, 雍正皇帝
    梁诗正: Liang Shizheng
    文天祥: Wen Tianxiang
    武则天: Wu Zetian
    空海: Kukai
    怀仁: Huairen
    曹全碑: Cao Quan, Caoquanbei, 曹全, Cao Quan Stele, Stele of Cao Quan
    张迁碑: Zhang Qian, Zhangqianbei, 张迁, Zhang Qian Stele, Stele of Zhang Qian
    石门颂: Shimen Song
    爨宝子碑: Cuan Baozi, 爨宝子, 爨体
    灵飞经: Lingfei Jing
    乙瑛碑: Yi Ying, Yiyingbei
    礼器碑: Liqi, Liqibei
    龙藏寺碑: Longcang Temple, Longcangsi, Longzangsi, 龙藏寺
    石鼓文: Shiguwen, stone drum, 大篆, large seal, great seal, large seal script, great seal script, dazhuan
    甲骨文: Jiaguwen, oracle bone, 甲骨
    金文: Jinwen, bronze script, 钟鼎文
    宋体: Songti, Song style, Song font, 仿宋, 明体
    黑体: Heiti
""")

ATTRIBUTES = _parse_alias_table("""
    碑刻: stele, carved, engraved, weathered, stone, rubbing, beike, 石刻, 刻石, 碑, 拓片, 斑驳, 金石气
    碑刻: stone rubbing, weathering, eroded, erosion, carving, chiseled, inscribed in stone, 金石, 金石味, 石碑, 碑拓
    碑刻: 拓本, 碑文, 风化, 残破
    粗: bold, bolder, thick, thicker, heavy, heavier, cu, 加粗, 粗体, 粗壮, 厚重, 肥
    粗: boldface, bolded, boldly, boldness, embolden, thicken, fat, fatter, chunky, 厚, 浑厚, 肥厚, 粗重, 丰腴
    细: thin, thinner, light, lighter, fine, finer, slender, xi, 纤细, 细体, 瘦
    细: slim, slimmer, skinny, thinly, 细瘦, 清瘦, 瘦劲, 瘦硬
    扁: wide, wider, flat, flatter, squat, bian, 宽, 扁平, widen, flatten, flattened, broad, broader, 宽扁, 矮
    长: tall, taller, narrow, narrower, elongated, chang, 修长, 瘦长, 窄, elongate, long, longer, condensed, 狭长, 高
""")

# These set the ink renderer's parameters, and are no part of the text that the networks read.
INK_ATTRIBUTES = _parse_alias_table("""
    飞白: dry brush, dry brushwork, dry brushed, dry ink, dry, drier, dryer, dryness, flying white, feibai, 干
    枯笔: parched brush, kubi, 渴笔, 枯墨, 焦墨, 干笔, 干枯, 枯涩, 枯
    浓墨: dark ink, dense ink, thick ink, heavy ink, rich ink, darker ink, darker, nongmo, 重墨, 浓黑, 浓重, 浓
    淡墨: pale ink, light ink, thin ink, diluted ink, lighter ink, gray ink, grey ink, pale, paler, faint, danmo
    淡墨: 清墨, 浅墨, 淡, 浅
    涨墨: bleeding ink, ink bleed, bleeding, bleed, bleeds, zhangmo, 晕染, 晕墨, 洇墨, 洇开, 晕开, 渗墨, 墨晕, 洇
    湿笔: wet, wet brush, wet ink, wetter, 湿墨, 湿润, 润笔, 湿
""")

# Aliases that are also everyday words, surnames or parts of other words. They count only in a suitable context.
AMBIGUOUS_ALIASES = frozenset(
    """
    standard regular running grass official seal kai xing cao li zhuan yan liu cu xi bian chang
    stone rubbing carving light lighter fine finer heavy fat flat wide broad narrow tall long longer
    dry dryer darker pale faint bleed wet
    行 草 颜 柳 碑 肥 厚 瘦 宽 矮 长 高 干 枯 浓 淡 浅 湿
    """.split()  # noqa: SIM905
)

# Aliases that are titles of texts, which a prompt may also name as the text to write.
WORK_TITLES = frozenset(
    """
    兰亭序, 兰亭集序, 兰亭, 圣教序, 集字圣教序, 雁塔圣教序, 阴符经, 书谱, 自叙帖, 寒食帖, 黄州寒食帖, 三门记, 九成宫,
    九成宫醴泉铭, 祭侄文稿, 祭侄稿, 麻姑仙坛记, 蜀素帖, 苕溪诗帖, 松风阁, 松风阁帖, 松风阁诗帖, 多宝塔, 多宝塔碑,
    玄秘塔, 玄秘塔碑, 说文解字, 灵飞经, 石门颂, Lanting, Lantingxu, Lantingji Xu, Orchid Pavilion,
    Orchid Pavilion Preface, Shupu
    """.replace(",\n    ", ", ")
    .strip()
    .split(", ")
)

# The calligrapher of each work that is a style of its own. Naming both asks for the work, not for a blend.
WORK_CALLIGRAPHERS = {"颜勤礼碑": "颜真卿"}


def get_english_name(name: str) -> str:
    """Return the English name of a script, style or attribute, or `name` itself if it has none."""
    return (SCRIPTS | STYLE_ALIASES | ATTRIBUTES | INK_ATTRIBUTES).get(name, [name])[0]
