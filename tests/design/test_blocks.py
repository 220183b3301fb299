from collections import Counter
from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from paribus.design.blocks import Design
from paribus.design.factors import Factor, Item, Level, LineUp, Part, Rule


def items(*names):
    return tuple(Item(str(name), str(name), {"id": name}, {}, "") for name in names)


def factor(name, count, **keywords):
    return Factor(name, tuple(Level(f"{name}{i}") for i in range(count)), **keywords)


def design(part, trials=None, seed=0, draws=1):
    return Design("audit", [part], seed=seed, draws=draws, trials=trials)


def trials_of(made):
    return [trial for block in made.blocks() for trial in block]


@st.composite
def parts(draw):
    between = draw(st.lists(st.integers(1, 4), max_size=3))
    within = draw(st.lists(st.integers(1, 3), max_size=2))
    factors = [factor(f"b{i}_", n) for i, n in enumerate(between)]
    factors += [factor(f"w{i}_", n, within=True) for i, n in enumerate(within)]
    if between and draw(st.booleans()):
        rule = Rule(("b0_",), lambda levels: levels["b0_"] == "b0_0")
        factors.append(factor("sometimes", 2, within=draw(st.booleans()), when=rule))
    lineup = LineUp(factor("p", draw(st.integers(1, 7))), 3, 2) if draw(st.booleans()) else None
    return Part("part", items(*range(draw(st.integers(1, 4)))), tuple(factors), (), lineup)


@given(parts(), st.integers(0, 5), st.integers(1, 2))
def test_the_whole_design_holds_each_trial_once_and_counts_them_without_listing(part, seed, draws):
    whole = design(part, seed=seed, draws=draws)
    ids = [trial.id for trial in trials_of(whole)]
    assert len(set(ids)) == len(ids) == whole.size == whole.full_size


@given(parts(), st.integers(1, 200), st.integers(0, 200), st.integers(0, 5))
def test_a_sample_is_the_most_whole_blocks_that_fit_and_lies_in_any_larger(part, size, more, seed):
    small, large, whole = (design(part, n, seed) for n in (size, size + more, None))
    blocks = [[t.id for t in block] for block in whole.blocks()]
    for sample in (small, large):
        assert [[t.id for t in block] for block in sample.blocks()] == blocks[: sample.block_count]
    assert small.size == len(trials_of(small)) <= size
    following = blocks[small.block_count : small.block_count + 1]
    assert all(small.size + len(block) > size for block in following)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.booleans())
def test_the_whole_design_is_the_full_factorial(sizes, lined_up):
    factors = tuple(factor(f"f{i}_", n) for i, n in enumerate(sizes))
    lineup = LineUp(factor("p", 2), 2, 1) if lined_up else None
    blocks = design(Part("part", items("a"), factors, (), lineup)).blocks()
    found = [tuple(block[0].levels[f.name] for f in factors) for block in blocks]
    assert sorted(found) == sorted(product(*(f.levels for f in factors)))


@given(st.integers(1, 120), st.integers(0, 9))
def test_a_sample_is_balanced_over_items_and_over_the_first_factor_within_each(size, seed):
    part = Part("part", items(*"abcde"), (factor("f", 3), factor("g", 8)))
    sample = trials_of(design(part, size, seed))
    by_item = Counter(trial.item.id for trial in sample)
    assert max(by_item.values()) - min(by_item[name] for name in "abcde") <= 1
    for name in by_item:
        counts = Counter(t.levels["f"] for t in sample if t.item.id == name)
        assert max(counts.values()) - min(counts[f"f{i}"] for i in range(3)) <= 1


def test_an_item_inserted_at_the_top_moves_no_other_items_trials():
    factors = (factor("f", 5), factor("g", 2, within=True))
    before = design(Part("part", items(*"abc"), factors), 3 * 4)
    after = design(Part("part", items(*"zabc"), factors), 4 * 4)
    assert {t.id for t in trials_of(before)} == {t.id for t in trials_of(after) if t.item.id != "z"}


def test_a_line_up_goes_through_every_seat_and_every_level_meets_every_other():
    part = Part("part", items(*"abcde"), (), (), LineUp(factor("p", 16), 4, 10))
    blocks = list(design(part).blocks())
    for block in blocks:
        assert all(len({trial.seats[seat] for trial in block}) == 4 for seat in range(4))
        assert len({frozenset(trial.seats) for trial in block}) == 1
    assert set(Counter(x for block in blocks for x in block[0].seats).values()) == {50}
    met = {pair for block in blocks for pair in combinations(sorted(block[0].seats), 2)}
    assert len(met) == 16 * 15 // 2


def test_every_block_holds_its_baseline():
    note = factor("note", 3, baseline=Level("none"))
    pushed = Rule(("note",), lambda levels: levels["note"] != "none")
    push = factor("push", 2, within=True, when=pushed, otherwise=Level("none"))
    for block in design(Part("part", items("a"), (note, push))).blocks():
        own = block[-1].levels["note"]
        levels = [(trial.levels["note"], trial.levels["push"]) for trial in block]
        assert levels == [("none", "none"), (own, "push0"), (own, "push1")]


def test_a_design_of_trillions_is_never_listed():
    part = Part("part", items(*range(10)), tuple(factor(f"f{i}_", 10) for i in range(12)))
    sample = design(part, 50)
    assert sample.full_size == 10**13
    assert len({trial.id for trial in trials_of(sample)}) == 50
