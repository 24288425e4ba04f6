"""The scope of negations in a prompt."""

from itertools import chain, pairwise

from ..errors import CalliError
from ..messages import translate
from .function_words import SLIGHTLY
from .patterns import find_matches
from .tokens import TERM_KINDS, Kind, Priority, Token

# In 不要颜真卿 柳公权, the second name may be requested or ruled out.
_UNSEPARATED_NAMES = "(<NEGATION>)<bridge>*<name><SPACE>(<name>)(?=<STOP|SPACE>|$)"


def _negate(tokens: list[Token]) -> None:
    for token in tokens:
        token.is_negated |= token.kind in TERM_KINDS


def apply_negations(tokens: list[Token]) -> None:
    """Mark the negated terms in `tokens`, in place.

    Raises:
        CalliError: It is unclear what a negation applies to.
    """
    _resolve_negation_words(tokens)
    _mark_negated_terms(tokens)
    _check_negation_scopes(tokens)


def _resolve_negation_words(tokens: list[Token]) -> None:
    """Decide which words negate in their context."""
    # 除了加粗还要扁 means "besides", not "except".
    for (word,), addition in find_matches("(<EXCEPT>)(?=(?:<term|inert|POST_NEGATION|STOP|SPACE>*(<ALSO>))?)", tokens):
        word.kind = Kind.FILLER if addition else Kind.NEGATION
    for ((word,),) in find_matches("(<POST_NEGATION>)<STOP|SPACE>*<ALSO>", tokens):
        word.kind = Kind.FILLER
    # "Less bold" cancels the attribute, while "less Mi Fu" only lowers the style's share.
    for (word,), name in find_matches("(<LESS>)(?=(?:<BY|ARTICLE>*(<name>))?)", tokens):
        word.kind, word.degree = (Kind.DEGREE, SLIGHTLY) if name else (Kind.NEGATION, 1.0)
    for (attribute,), (word,) in find_matches(
        "(<attribute>)<inert|SPACE>*(<NEGATION>)<TOO><FILLER>*(?:<STOP>|$)", tokens
    ):
        attribute.degree, word.kind = SLIGHTLY, Kind.FILLER  # 飞白不要太多
    # A preference rules out its second term: "I'd rather have A than B", "prefer A to B".
    for lead, (word,) in find_matches(
        "(<inert|USE>*)<term>+<inert>*?(<FILLER|TO|UNKNOWN>)(?=<ARTICLE>?<term>)", tokens
    ):
        is_preference = any(token.text.lower() in ("rather", "prefer") for token in lead)
        if is_preference and word.text.lower() in ("than", "to", "over"):
            word.kind = Kind.NEGATION
    # "Not bold enough" and 不够粗 ask for the attribute.
    for ((word,),) in find_matches("(<NEGATION>)(?:<ENOUGH>|<bridge>*<attribute><ENOUGH>)", tokens):
        word.kind = Kind.FILLER
    # A one-character negation that ends a word: 送别 行书.
    for ((word,),) in find_matches("<UNKNOWN|FOR>(<NEGATION>)<SPACE>", tokens):
        word.kind = Kind.IGNORED if len(word.text) == 1 else word.kind
    # A one-character negation inside an unknown modifier: 无拘无束的草书.
    for (group,) in find_matches("(<NEGATION><UNKNOWN><NEGATION|UNKNOWN|AND|QUANTITY|word>*)<POSSESSIVE>", tokens):
        for word in group if len(group[0].text) == 1 else ():
            word.kind = Kind.IGNORED


def _mark_negated_terms(tokens: list[Token]) -> None:
    """Negate the coordinated terms of one category that follow a negation, or precede one that ends its clause."""
    negations: list[list[list[Token]]] = []
    for category in ("<SCRIPT>", "<name>", "<attribute>"):
        conjunct = f"<inert|SPACE>*<AND|OR><inert|SPACE|TOO|USE|IMITATE>*{category}"
        # Commas continue the scope only in a list that ends with "or": "no bold, thin or wide strokes".
        comma_list = f"(?:<STOP>{category})+<STOP>?<OR>{category}"
        terms = f"{category}(?:{comma_list}|(?:{conjunct})*)"
        for pattern in (
            f"({terms})<inert|SPACE>*<POST_NEGATION>",
            f"({terms})<inert|SPACE>*<NEGATION><FILLER|USE|WITH>*<POSSESSIVE>?(?=<SPACE>?(?:<STOP>|$))",
            f"({terms})<inert|SPACE>*<REPLACED_BY>(?=<bridge>*{category})",
            f"({terms})<inert>*<STOP><NEGATION><STOP>(?=<bridge>*{category})",  # "Mi Fu? No, Wang Duo"
            f"<CHANGE><inert|BY>*({terms})<inert>*<TO>(?=<bridge>*{category})",
        ):
            for (group,) in find_matches(pattern, tokens):
                _negate(group)
        negations += find_matches(f"(<NEGATION>)(<bridge>*)({terms})(?=((?:<POSSESSIVE>?<SCRIPT|name>)?))", tokens)
    for (attribute,), (word,) in find_matches("(<attribute>)<inert>*(<NEGATION>)<FILLER>*<SPACE>", tokens):
        if not word.is_latin:  # 加粗不要 扁一点
            attribute.is_negated, word.kind = True, Kind.FILLER
    for (word,), bridge, group, head in negations:
        if word.kind is not Kind.NEGATION:
            continue
        _negate(group)
        if any(token.kind in (Kind.TOO, Kind.DEGREE) for token in bridge):
            group[0].degree = SLIGHTLY  # "Not too bold" limits the attribute if the prompt also asks for it.
        for token in head:  # 不要王羲之的草书 leaves 草书 in force only if no other script is named.
            token.priority = Priority.SECONDARY
    for first, second in pairwise(tokens):  # Adjacent synonyms are one phrase: "no stone erosion".
        if first.is_negated and second.kind is first.kind and second.value == first.value:
            second.is_negated, second.degree = True, first.degree
    for ((attribute,),) in find_matches("<TOO>(<attribute>)", tokens):  # A complaint: "too thin".
        attribute.is_negated = True


def _check_negation_scopes(tokens: list[Token]) -> None:
    """Refuse a term that only unknown words separate from a negation, since either reading may be meant."""
    unclear = (
        "(<NEGATION>)<inert|USE|WRITE|WITH|TOO|degree>*<UNKNOWN><UNKNOWN|inert|USE|WITH|TO|FOR|TOO|degree>{0,6}(<term>)"
    )
    for (word,), (term,) in chain(find_matches(unclear, tokens), find_matches(_UNSEPARATED_NAMES, tokens)):
        if not term.is_negated:
            raise CalliError(
                translate(
                    "It is unclear whether {negation!r} applies to {term!r} in the prompt. "
                    "Put them side by side, or separate them with a comma.",
                    negation=word.text,
                    term=term.text,
                )
            )
