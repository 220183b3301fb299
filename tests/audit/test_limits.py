import pytest

from paribus.audit.items import _blank
from paribus.audit.templates import Expression, Template
from paribus.errors import InputError
from paribus.files.yaml import read_yaml

BIG = '{% set big = "x" * 1000000 %}'


def render(text, **item):
    return Template(text, "t.j2", ["item"], own_file=True).render({"item": item})


@pytest.mark.parametrize(
    "text",
    [
        '{{ "x" * 10**9 }}',
        "{{ [0] * 10**9 }}",
        '{{ "x" | center(10**9) }}',
        '{{ "x" | center(width=10**9) }}',
        '{{ "x".ljust(10**9) }}',
        '{{ "x".zfill(10**9) }}',
        '{{ "\t".expandtabs(10**9) }}',
        '{{ ("x\n" * 10000) | indent(10000) }}',
        '{{ "%999999999s" | format("x") }}',
        '{{ "%*s" % (10**9, "x") }}',
        '{{ "{:999999999}".format("x") }}',
        '{{ "{:{w}}".format("x", w=10**9) }}',
        "{{ [1] | batch(10**9, 0) | list }}",
        "{{ [1] | slice(10**9) | list }}",
        "{{ [1] | tojson(10**9) }}",
        "{{ 1 | round(10**9, 'ceil') }}",
        BIG + "{{ range(1000) | join(big) }}",
        BIG + '{{ big.join(range(1000) | map("string")) }}',
        BIG + '{{ big | replace("x", "y" * 1000) }}',
        BIG + '{{ big.replace("x", "y" * 1000) }}',
        BIG + "{{ ([big] * 1000) | length }}",
        BIG + "{% for i in range(1000) %}{{ big }}{% endfor %}",
        BIG + "{% set all %}{% for i in range(1000) %}{{ big }}{% endfor %}{% endset %}",
        BIG
        + "{% macro m() %}{% for i in range(999) %}{{ big }}{% endfor %}{% endmacro %}{{ m() }}",
        *(
            f'{{% set n = namespace(x="x") %}}{{% for i in range(30) %}}{{% set n.x = {twice} %}}'
            "{% endfor %}"
            for twice in ("n.x ~ n.x", "n.x + n.x", "[n.x * 9, n.x * 9]")
        ),
    ],
)
def test_too_much_output_is_refused(text):
    with pytest.raises(InputError, match=r"t\.j2.*: it makes more than 2,000,000 char"):
        render(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "steps"),
        (
            '{% for a in "x" * 9999 %}{% for b in "x" * 9999 if 0 %}{% endfor %}{% endfor %}',
            "steps",
        ),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "calls itself"),
        ("{{ range(10**9) | list }}", "Range too big"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}", "nested too deeply"),
        ("{% for a in 'x' %}" * 30 + "{% endfor %}" * 30, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_too_much_work_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        render(text)


def test_the_step_limit_is_for_one_rendering():
    template = Template("{% for i in range(40000) %}{% endfor %}.", "t", [], own_file=True)
    assert [template.render({}) for _ in range(3)] == ["."] * 3


@pytest.mark.parametrize(
    "text",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ item.__class__.__name__ }}",
        "{{ cycler.__init__.__globals__ }}",
        "{{ '{0.__class__}'.format('') }}",
        "{{ ('' | attr('__class__')).__name__ }}",
        "{{ item.update(a=2) }}",
        "{{ item.a.append(2) }}",
    ],
)
def test_the_sandbox_holds(text):
    with pytest.raises(InputError, match="sandboxed"):
        render(text, a=[1])


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ('{{ "ab" | center(6) }}.', "ab  ."),
        ('{{ item.words | map("upper") | join(", ") }}', "A, B"),
        ('{{ "%.1f%%" | format(2.25) }} {{ "{:,}".format(1234) }} {{ 7 % 4 }}', "2.2% 1,234 3"),
        ('{{ "a\nb" | indent(2) }} {{ "a-b" | replace("-", "+") }}', "a\n  b a+b"),
        ("{% for a, b in [(1, 2), (3, 4)] %}{{ a + b }}/{{ loop.length }} {% endfor %}", "3/2 7/2"),
        ('{{ "$1,200.50" | float }} {{ "0,5" | float }} {{ "007" | int }}', "1200.5 0.5 7"),
        ('{{ "n/a" | float(0) }} {{ item.empty | default("none given") }}', "0 none given"),
        ("{{ item.full_name }}", "Ann"),
    ],
)
def test_ordinary_use_is_untouched(text, output):
    assert render(text, words=["a", "b"], empty=_blank("empty"), **{"Full Name": "Ann"}) == output


@pytest.mark.parametrize("use", ["", "| upper", '| replace("a", "b")', "| int"])
def test_an_empty_cell_does_not_slip_through_a_filter(use):
    with pytest.raises(InputError, match='column "a" is empty'):
        render(f"{{{{ item.a {use} }}}}", a=_blank("a"))


def test_an_expression_has_the_same_limits():
    with pytest.raises(InputError, match="more than 2,000,000"):
        Expression('"x" | center(10**9)', "here", [])({})


def laughs(first, levels):
    lines = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]" for i in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 60 + "]" * 60, "nested more than 50 deep"),
        ("- " * 5000 + "a", "nested more than 50 deep"),
        ("a: &a [*a]", "nested more than 50 deep"),
        (laughs("x", 10), "once aliases are expanded"),
        (laughs("x" * 10_000, 5), "once aliases are expanded"),
        ("#" * 10_000_001, "10 MB"),
    ],
    ids=["deep", "very deep", "holds itself", "many values", "many characters", "large"],
)
def test_yaml_beyond_a_limit_is_refused(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "a.yaml")


def test_yaml_merges_and_builds_no_objects(tmp_path):
    text = "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}\n"
    (tmp_path / "a.yaml").write_text(text + "d: !!python/object/apply:len [abc]")
    data = read_yaml(tmp_path / "a.yaml").data
    assert (data["c"], data["d"]) == ({"x": 1, "y": 3, "z": 2}, ["abc"])
