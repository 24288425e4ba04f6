"""The prompt grammar: a cascade of patterns over token kinds.

The passes decide which terms describe the writing, which of those are negated, and the degree of each attribute.
"""

from collections.abc import Iterator

from .function_words import VERY
from .negation import apply_negations
from .patterns import find_matches
from .tokens import ATTRIBUTE_KINDS, STYLE_KINDS, TERM_KINDS, Kind, Priority, Quantity, Token

_STYLE_CUE = "<POSSESSIVE|FILLER>*<STYLE_NOUN|SCRIPT>"
_ASPECT_RATIOS = {(16, 9), (9, 16), (21, 9), (16, 10)}

# "Su Shi's Red Cliff in Mi Fu's hand". The rule does not apply to a prompt that gives shares.
_SOURCE_RULE = (
    "(?<!<USE|BY|IMITATE|AND|WITH>)((?:<person><POSSESSIVE>?<word|WORK>*|<WORK>))"
    "<STOP|SPACE|FILLER|WRITE>*<USE|BY><ARTICLE|IMITATE>*<name>",
    Priority.SECONDARY,
)
# Each rule applies to the terms in its first group. A priority of None removes them from the request.
_ROLE_RULES: list[tuple[str, Priority | None]] = [
    # The subject of the text: "a poem about Mi Fu".
    ("<ABOUT>(<ARTICLE|word|SPACE|term>+)", None),
    # The text to write: 写兰亭序, 写苏轼的《赤壁赋》, 用米芾的字写王羲之.
    (f"<WRITE><ARTICLE|FILLER|UNIT|SPACE>*(<WORK|UNKNOWN_WORK|UNKNOWN_NAME>)(?!{_STYLE_CUE})", Priority.FALLBACK),
    (f"<WRITE><ARTICLE|FILLER|UNIT>*(<person><POSSESSIVE>?<QUOTATION|WORK>)(?!{_STYLE_CUE})", Priority.FALLBACK),
    (f"<name><inert|SCRIPT>*<WRITE><ARTICLE|FILLER|UNIT>*(<name>)(?!{_STYLE_CUE})", None),
    ("((?:<person><POSSESSIVE>?)?<WORK>)<POSSESSIVE>?<ABOUT>", Priority.SECONDARY),  # 颜真卿的祭侄文稿内容
    # A work in another calligrapher's writing: 赵孟頫的兰亭序.
    ("<CALLIGRAPHER|STYLE><STYLE_NOUN|POSSESSIVE|IMITATE>*(<WORK>)", Priority.SECONDARY),
    ("(<UNKNOWN_WORK>)", Priority.SECONDARY),
    # The author of the text: 苏轼的词, 李白《静夜思》, "a poem by Li Bai". In "Li Bai's poem by X", X is no author.
    ("(<UNKNOWN_NAME>)(?:<POSSESSIVE>?<QUOTATION>|<POSSESSIVE><word>++(?!<STYLE_NOUN|SCRIPT|attribute>))", None),
    ("(<CALLIGRAPHER>)<POSSESSIVE><QUOTATION>", Priority.ATTRIBUTED),
    ("(<person>)(?:<WRITE>?<POSSESSIVE>)?<word|UNIT>{0,6}<TEXT_NOUN>", Priority.FALLBACK),
    (
        "(?<!<person|POSSESSIVE>)<TEXT_NOUN|QUOTATION><WRITE>?<BY><ARTICLE|word>*(<person>)" + f"(?!{_STYLE_CUE})",
        Priority.ATTRIBUTED,
    ),
    ("<AUTHOR><FILLER|SPACE>*(<person>)" + f"(?!{_STYLE_CUE})", Priority.FALLBACK),
    # An unquoted title before a style: 苏轼的水调歌头, 赵孟頫行书.
    (
        "(<CALLIGRAPHER>)<POSSESSIVE><UNKNOWN><word|FILLER>{2,}+(?=<STOP|SPACE><USE>?<name>" + f"{_STYLE_CUE})",
        Priority.SECONDARY,
    ),
    # A complaint: 颜真卿太粗了, 用柳公权.
    ("(<name>)<inert|SCRIPT>*<TOO><attribute|word|FILLER>*<STOP|SPACE><FILLER|BUT>*<USE>", Priority.SECONDARY),
    # The recipient: 写给李明的行书, "for Zhang Wei".
    ("<FOR><ARTICLE|word|STOP>{0,3}(<UNKNOWN_NAME>)(?!<POSSESSIVE>?<STYLE_NOUN>)", None),
    (f"<FOR>(<CALLIGRAPHER>)(?!{_STYLE_CUE})", Priority.SECONDARY),
    ("<FOR><ARTICLE>(<CALLIGRAPHER>)<word>++" + f"(?!{_STYLE_CUE})", Priority.FALLBACK),  # "for the Mi Fu museum"
    # The style or text of a seal or inscription: 篆书印章, "signed in running script", 落款张三.
    ("(<SCRIPT>)<STYLE_NOUN|POSSESSIVE>*<ANNOTATION>(?!<FILLER>*<USE>)", Priority.FALLBACK),
    ("<ANNOTATION><FILLER>*<USE><ARTICLE>?(<term>(?:<POSSESSIVE>?<term>)*)", Priority.FALLBACK),
    ("<ANNOTATION><FILLER|BY|WRITE|SPACE>*(<UNKNOWN_NAME>)", None),
    ("(<UNKNOWN_NAME>)<POSSESSIVE>?<ANNOTATION>", None),
    # An attribute of something else: "thick paper", 粗边框, "make the border thin".
    ("(<attribute>(?:<AND>?<attribute>)*)<POSSESSIVE>?<word>?<PAGE_NOUN|ANNOTATION>", None),
    ("<ARTICLE><PAGE_NOUN|ANNOTATION><FILLER|degree>*(<SHAPE>)(?!<STYLE_NOUN|SCRIPT|name>)", None),
]


def annotate_tokens(tokens: list[Token]) -> None:
    """Set the kind, priority, negation and degree of `tokens` from their context, in place.

    Raises:
        CalliError: It is unclear what a negation applies to.
    """
    _resolve_pronouns(tokens)
    _resolve_quantities(tokens)
    _resolve_ambiguous_aliases(tokens)
    _assign_roles(tokens)
    apply_negations(tokens)
    _apply_degrees(tokens)


def _iterate_with_neighbors(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token]]:
    boundary = Token(Kind.STOP, ".", 0)
    return zip([boundary, *tokens], tokens, [*tokens[1:], boundary], strict=False)


def _resolve_pronouns(tokens: list[Token]) -> None:
    """Make 前者 and "the latter" mentions of the first and the last style that the prompt has named."""
    names: list[Token] = []
    for token in tokens:
        if token.kind in STYLE_KINDS:
            names.append(token)
        elif token.kind in (Kind.FORMER, Kind.LATTER) and len(names) > 1:
            antecedent = names[0 if token.kind is Kind.FORMER else -1]
            token.kind, token.value = antecedent.kind, antecedent.value


def _is_whole_number(quantity: Quantity | None) -> bool:
    return bool(quantity and not quantity.is_fraction and len(quantity.values) == 1 and quantity.values[0] % 1 == 0)


def _resolve_quantities(tokens: list[Token]) -> None:
    """Ignore the numbers that count or measure something other than a style: 2行5个字, "a 16:9 poster"."""
    # A count that equals the length of the term before it makes that term the text: 写草书两个字.
    for (term,), (count,) in find_matches("<WRITE>(<term>)(<QUANTITY>)<UNIT>?<STYLE_NOUN>", tokens):
        if count.quantity == Quantity((len(term.text),)):
            term.priority = Priority.FALLBACK
    for (quantity,), (counted,) in find_matches("(<QUANTITY>)<SPACE>?(?=(<UNIT|SCRIPT>))", tokens):
        if counted.kind is Kind.UNIT or counted.text == "行":
            quantity.kind = counted.kind = Kind.IGNORED
    for ((quantity,),) in find_matches(
        "<PAGE_NOUN><SPACE|FILLER>*(<QUANTITY>)(?!<SPACE|BY|POSSESSIVE>*<name>)", tokens
    ):
        quantity.kind = Kind.IGNORED
    for previous, token, following in _iterate_with_neighbors(tokens):
        if token.kind is not Kind.QUANTITY or not token.quantity:
            continue
        is_count = not token.quantity.is_fraction and (
            following.kind
            in (Kind.UNKNOWN, Kind.IGNORED, Kind.STYLE_NOUN, Kind.TEXT_NOUN, Kind.ANNOTATION, Kind.SCRIPT)
            or (previous.kind is Kind.UNKNOWN and following.kind not in STYLE_KINDS)
            or max(token.quantity.values) > 100
        )
        is_in_word = token.text.isalpha() and not token.is_latin and following.kind is Kind.UNKNOWN  # 半生熟, 三分地
        if is_count or is_in_word or following.kind is Kind.PAGE_NOUN or token.quantity.values in _ASPECT_RATIOS:
            token.kind = Kind.IGNORED
    # A lone whole number is no share unless it stands beside a style: "two lines of five".
    quantities = [token for token in tokens if token.kind is Kind.QUANTITY]
    is_attached = any(find_matches("(<term><SPACE|FILLER>*<QUANTITY>|<QUANTITY><SPACE|BY|POSSESSIVE>*<term>)", tokens))
    if len(quantities) == 1 and not is_attached and _is_whole_number(quantities[0].quantity):
        quantities[0].kind = Kind.IGNORED


def _resolve_ambiguous_aliases(tokens: list[Token]) -> None:
    """Ignore an alias that is part of another word or phrase: 长江, "running club", "a red seal"."""
    nouns = (Kind.UNKNOWN, Kind.TEXT_NOUN, Kind.PAGE_NOUN, Kind.ANNOTATION)
    # After an article, a phrase that ends in "seal" is a stamp: "a small seal", "an official seal".
    for (phrase,) in find_matches("<ARTICLE>(<word|term|MISSPELLED_SCRIPT>+)(?!<STYLE_NOUN|BY>)", tokens):
        if phrase[-1].text.lower().endswith("seal") and all(t.kind not in STYLE_KINDS for t in phrase[:-1]):
            for token in phrase:
                token.kind = Kind.ANNOTATION
    # In "tall elegant strokes" the unknown word is a second adjective, not the noun.
    adjectives = [group[0] for (group,) in find_matches("(<attribute>)<word>+<SCRIPT|STYLE_NOUN|name>", tokens)]
    for previous, token, following in _iterate_with_neighbors(tokens):
        if token.kind not in TERM_KINDS:
            continue
        if not token.is_latin:
            is_ignored = len(token.text) == 1 and (
                (following.kind in nouns and (token.is_ambiguous or token.kind is Kind.SHAPE))
                or (previous.kind is Kind.UNKNOWN and token.is_ambiguous)
                or (previous.kind is Kind.FILLER and token.kind is Kind.SCRIPT and token.is_ambiguous)
            )
        elif token.text.lower() == "seal":
            is_in_list = previous.kind is Kind.AND and following.kind is not Kind.STYLE_NOUN
            is_located = following.text.lower() in ("at", "on", "in", "it")
            determiners = (Kind.ARTICLE, Kind.WITH, Kind.NEGATION, Kind.UNKNOWN, Kind.IGNORED)
            if is_in_list or previous.kind in determiners or following.kind in nouns or is_located:
                token.kind = Kind.ANNOTATION
            continue
        else:
            modifies_noun = following.is_latin and following.kind in (*nouns, Kind.IGNORED)
            is_noun = (
                (token.kind not in ATTRIBUTE_KINDS or token.text.lower() in ("light", "stone"))
                and previous.is_latin
                and previous.kind in (Kind.FOR, Kind.UNKNOWN, Kind.IGNORED)
                and following.kind not in {*TERM_KINDS, Kind.STYLE_NOUN}
            )
            is_ignored = token.is_ambiguous and (is_noun or modifies_noun) and token not in adjectives
        if is_ignored:
            token.kind = Kind.UNKNOWN
    # Stacked adjectives describe one noun: "a tall narrow scroll".
    for (first,), (second,) in find_matches("(<attribute>)(<UNKNOWN>)<word>", tokens):
        if first.is_latin and first.is_ambiguous and second.is_ambiguous and first not in adjectives:
            first.kind = Kind.UNKNOWN
    # An abbreviated title ends no sentence: Mr. Li.
    for (title,), (name,) in find_matches("(<IGNORED>)<STOP>(<term>)", tokens):
        if name.is_ambiguous and title.text.lower() in ("mr", "mrs", "ms"):
            name.kind = Kind.IGNORED
    # A Chinese noun takes the adjective that follows it: 边框粗一点.
    for (noun,), (shape,) in find_matches(
        "(<PAGE_NOUN|ANNOTATION>)<FILLER|degree>*(<SHAPE>)(?!<inert>*<term>)", tokens
    ):
        if not noun.is_latin and len(shape.text) == 1:
            shape.kind = Kind.IGNORED


def _assign_roles(tokens: list[Token]) -> None:
    has_shares = any(token.kind in (Kind.QUANTITY, Kind.MOSTLY, Kind.COMPARISON) for token in tokens)
    for pattern, priority in _ROLE_RULES if has_shares else [*_ROLE_RULES, _SOURCE_RULE]:
        for (group,) in find_matches(pattern, tokens):
            for token in group:
                if token.kind in TERM_KINDS and priority is None:
                    token.kind = Kind.IGNORED
                elif token.kind in TERM_KINDS and priority:
                    token.priority = max(token.priority, priority)


def _apply_degrees(tokens: list[Token]) -> None:
    """Attach each degree word to an attribute, and each number that stands beside one: (bold:1.2), 飞白50%."""
    for pattern, attribute_group in (
        ("(<attribute>)<inert>*(<POST_DEGREE>)", 0),
        ("(<degree>)<inert|WITH|BY|MOSTLY|SPACE|USE|WRITE>*(<attribute>)", 1),
        ("(<attribute>)<inert|SPACE>*(<degree>)(?=<FILLER>*(?:<STOP|SPACE>|$))", 0),
        ("(<attribute>)<SPACE>?(<QUANTITY>)(?!<SPACE|BY|POSSESSIVE>*<name|QUANTITY>)", 0),
        ("(?<!<name>)(?<!<name><SPACE>)(<QUANTITY>)<SPACE|POSSESSIVE>?(<attribute>)", 1),
    ):
        for groups in find_matches(pattern, tokens):
            (attribute,), (modifier,) = groups[attribute_group], groups[1 - attribute_group]
            if quantity := modifier.quantity:
                if len(quantity.values) > 1 or not modifier.text[0].isascii() or quantity.values[0] > 2:
                    continue
                modifier.degree = min(quantity.values[0], VERY)
                attribute.is_negated |= modifier.degree == 0
            if not attribute.is_negated:
                attribute.degree = modifier.degree
            modifier.kind = Kind.FILLER
