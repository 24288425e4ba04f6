"""Blend weights: the attachment of a prompt's quantities to its styles."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from ..errors import CalliError
from ..messages import translate
from .aliases import fold_text
from .patterns import find_matches
from .tokens import Kind, Quantity, Token

# How strongly a token between a quantity and a style argues against their attachment.
_SEPARATION_COSTS = {
    Kind.STOP: 100,
    Kind.AND: 10,
    Kind.WITH: 10,
    Kind.ALSO: 10,
    Kind.BUT: 10,
    Kind.TO: 10,
    Kind.SPACE: 1,
}
_COORDINATING_KINDS = {Kind.AND, Kind.WITH, Kind.ALSO, Kind.OR, Kind.DEGREE, Kind.POST_DEGREE}
_BLEND_WORD_PATTERN = re.compile("blend|mix|combin|merge|fusion|between|混|融|结合|组合|兼|之间")
_MAX_QUANTITY_COUNT = 12
_MAJOR_WEIGHT = 3.0  # Relative to a minor style's 1, in "mostly A" and "with a touch of B".
_TOLERANCE = 0.025  # Rounded percentages may miss 100% by this much.


def _create_attachment_error(quantities: Sequence[Token]) -> CalliError:
    return CalliError(
        translate(
            "It is unclear which style each share in the prompt belongs to ({shares}). "
            "Give every style its own, as in: 颜真卿 70%, 柳公权 30%.",
            shares=", ".join(token.text for token in quantities),
        )
    )


def _attach_to_styles(tokens: list[Token], modifiers: list[Token], mentions: list[Token]) -> dict[str, Token] | None:
    """Attach each modifier to the style before or after it, at most one per style, across the fewest separators.

    Returns:
        The modifier of each style that has one, or None if there is no single best attachment.
    """
    if len(modifiers) > _MAX_QUANTITY_COUNT:
        return None
    options = []
    for modifier in modifiers:
        before = [mention for mention in mentions if mention.start < modifier.start][-1:]
        after = [mention for mention in mentions if mention.start > modifier.start][:1]
        options.append([(mention.value, _measure_separation(tokens, modifier, mention)) for mention in before + after])
    costs: dict[tuple[str, ...], int] = {}
    for choice in product(*options):
        styles, cost = tuple(style for style, _ in choice), sum(cost for _, cost in choice)
        if len(set(styles)) == len(styles):
            costs[styles] = min(cost, costs.get(styles, cost))
    min_cost = min(costs.values(), default=0)
    best = [styles for styles, cost in costs.items() if cost == min_cost]
    if len(best) != 1 or (len(modifiers) == 1 and min_cost >= _SEPARATION_COSTS[Kind.STOP]):
        return None
    return dict(zip(best[0], modifiers, strict=True))


def _measure_separation(tokens: list[Token], first: Token, second: Token) -> int:
    start, stop = sorted((first.start, second.start))
    return sum(_SEPARATION_COSTS.get(token.kind, 0) for token in tokens if start < token.start < stop)


def _get_qualitative_weights(tokens: list[Token], mentions: list[Token]) -> dict[str, float]:
    """Weigh the styles by words such as 为主 and "a touch of", or equally if there are none."""
    major = _attach_to_styles(tokens, [token for token in tokens if token.kind is Kind.MOSTLY], mentions) or {}
    small_amounts = [
        token
        for pattern in ("(<degree>)<WITH|BY|FILLER|USE|SPACE>*<name>", "<name><inert>*(<POST_DEGREE>)")
        for ((token,),) in find_matches(pattern, tokens)
        if token.degree < 1
    ]
    minor = {} if major else _attach_to_styles(tokens, list({id(t): t for t in small_amounts}.values()), mentions) or {}
    return {
        mention.value: _MAJOR_WEIGHT if mention.value in major or (minor and mention.value not in minor) else 1.0
        for mention in mentions
    }


def _assign_quantities(tokens: list[Token], mentions: list[Token], amounts: list[Token]) -> dict[str, Quantity]:
    styles = list(dict.fromkeys(mention.value for mention in mentions))
    quantities = [
        Quantity((value,), token.quantity.is_fraction)
        for token in amounts
        if token.quantity
        for value in token.quantity.values
    ]
    for ((amount,),) in find_matches("<EACH><FILLER|SPACE>*(<QUANTITY>)", tokens):
        return _assign_to_each(tokens, mentions, amounts, amount)
    for ((amount,),) in find_matches("(<QUANTITY>)<BY>?<EACH>", tokens):
        return _assign_to_each(tokens, mentions, amounts, amount)
    # A ratio, or a list of shares with no style inside it, follows the order of the styles.
    if len(quantities) == len(styles) and not any(amounts[0].start < m.start < amounts[-1].start for m in mentions):
        if len(mentions) > len(styles):  # "A and B, B to A 3:1": the nearest list gives the order.
            preceding = [mention.value for mention in mentions if mention.start < amounts[0].start][-len(styles) :]
            styles = preceding if set(preceding) == set(styles) else styles
        return dict(zip(styles, quantities, strict=True))
    attached = _attach_to_styles(tokens, amounts, mentions) if len(quantities) == len(amounts) else None
    if attached is None:
        raise _create_attachment_error(amounts)
    return {style: token.quantity for style, token in attached.items() if token.quantity}


def _assign_to_each(
    tokens: list[Token], mentions: list[Token], amounts: list[Token], shared: Token
) -> dict[str, Quantity]:
    """Give `shared` to every style that none of the other `amounts` attaches to: 苏轼50%，米芾和蔡襄各25%."""
    attached = _attach_to_styles(tokens, [amount for amount in amounts if amount is not shared], mentions)
    if attached is None:
        raise _create_attachment_error(amounts)
    sources = {mention.value: attached.get(mention.value, shared) for mention in mentions}
    return {style: token.quantity for style, token in sources.items() if token.quantity}


def _check_coordination(tokens: list[Token], mentions: list[Token]) -> None:
    """Refuse two styles in separate statements that no word joins: 上次用的颜真卿, 这次用欧阳询."""
    if any(token.kind is Kind.MOSTLY or _BLEND_WORD_PATTERN.search(fold_text(token.text)) for token in tokens):
        return
    for first, second in pairwise(mentions):
        kinds = {token.kind for token in tokens if first.start < token.start < second.start}
        is_separate = kinds & {Kind.STOP, Kind.SPACE} and kinds & {Kind.UNKNOWN, Kind.TEXT_NOUN, Kind.WRITE, Kind.TOO}
        if first.value != second.value and is_separate and not kinds & _COORDINATING_KINDS:
            raise CalliError(
                translate(
                    "It is unclear whether the prompt asks for {first}, {second} or a blend. "
                    "Name one, or join them with 'and'.",
                    first=first.value,
                    second=second.value,
                )
            )


def compute_blend_weights(tokens: list[Token], mentions: list[Token]) -> dict[str, float]:
    """Return the weight of each style in `mentions`. The weights are positive and sum to 1.

    A quantity that is used becomes a filler in `tokens`.

    Raises:
        CalliError: The shares cannot be attached to styles in one way, or do not add up.
    """
    styles = list(dict.fromkeys(mention.value for mention in mentions))
    amounts = [token for token in tokens if token.kind is Kind.QUANTITY]
    if len(styles) < 2:
        for amount in amounts if styles else ():
            amount.kind = Kind.FILLER if amount.quantity == Quantity((1.0,), is_fraction=True) else amount.kind
        return dict.fromkeys(styles, 1.0)
    for ((comparison,),) in find_matches("(<COMPARISON>)(?!<name|inert>*<degree>?<attribute>)", tokens):
        raise _create_attachment_error([comparison])
    if not amounts:
        _check_coordination(tokens, mentions)
    weights = _get_stated_weights(tokens, mentions, amounts) if amounts else _get_qualitative_weights(tokens, mentions)
    for amount in amounts:
        amount.kind = Kind.FILLER
    total = sum(weights.values())
    return {style: weights[style] / total for style in styles if weights[style] > 0}


def _get_stated_weights(tokens: list[Token], mentions: list[Token], amounts: list[Token]) -> dict[str, float]:
    quantities = _assign_quantities(tokens, mentions, amounts)
    weights = {style: quantity.values[0] for style, quantity in quantities.items()}
    remaining_styles = {mention.value for mention in mentions} - set(weights)
    fraction_count = sum(quantity.is_fraction for quantity in quantities.values())
    if fraction_count and fraction_count < len(weights):  # In "70% A, 30 B" the second sign is implied.
        weights = {
            style: weight / 100 if weight > 1 and not quantities[style].is_fraction else weight
            for style, weight in weights.items()
        }
    total = sum(weights.values())
    if fraction_count and (total > 1 + _TOLERANCE or (remaining_styles and total >= 1)):
        raise CalliError(
            translate(
                "The shares in the prompt come to {total:.0%}. They must add up to 100% over all its styles.",
                total=total,
            )
        )
    if (remaining_styles and total >= 1) or not (total or remaining_styles):
        raise _create_attachment_error(amounts)
    return weights | {style: (1 - total) / len(remaining_styles) for style in remaining_styles}
