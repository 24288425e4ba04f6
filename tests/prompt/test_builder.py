import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prompt_cases import PARSER, STYLES

from calli_model.errors import CalliError
from calli_model.prompt.attributes import create_ink_settings
from calli_model.prompt.builder import build_prompt
from calli_model.prompt.style import StyleCondition
from calli_model.prompt.vocabulary import SCRIPTS

GROUPS = (["粗", "细"], ["扁", "长"], ["碑刻"], ["浓墨", "淡墨"], ["飞白", "枯笔"], ["涨墨", "湿笔"])
DEGREES = st.sampled_from([0, 1, 0.7, 1.4, 0.25, 1.15])


def test_prompt_format():
    attributes = {"粗": 1, "扁": 1, "碑刻": 1}
    assert build_prompt("楷书", "颜真卿", "柳公权", 0.3, attributes) == "楷书 颜真卿 70% 柳公权 30% 粗 扁 碑刻"
    assert build_prompt("楷书", "颜真卿", "颜真卿") == build_prompt("楷书", "", "颜真卿") == "楷书 颜真卿"
    assert build_prompt() == ""


@pytest.mark.parametrize("blend", [-0.1, 1.1, float("nan")])
def test_blend_out_of_range_is_refused(blend):
    with pytest.raises(CalliError):
        build_prompt("楷书", "颜真卿", "柳公权", blend)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(SCRIPTS)),
    st.lists(st.sampled_from(list(STYLES)), min_size=2, max_size=2, unique=True),
    st.integers(0, 100),
    st.tuples(*(st.tuples(st.sampled_from(group), DEGREES) for group in GROUPS)).map(dict),
)
def test_round_trip(script, styles, percentage, attributes):
    parsed = PARSER.parse(build_prompt(script, *styles, percentage / 100, attributes))
    weights = {style: share / 100 for style, share in zip(styles, (100 - percentage, percentage), strict=True) if share}
    assert not parsed.warnings
    assert parsed.condition == StyleCondition(
        script,
        pytest.approx(weights),
        stroke_weight=attributes.get("粗", 0) - attributes.get("细", 0),
        aspect=attributes.get("扁", 0) - attributes.get("长", 0),
        erosion=attributes["碑刻"],
        ink=create_ink_settings({name: degree for name, degree in attributes.items() if degree}),
    )
