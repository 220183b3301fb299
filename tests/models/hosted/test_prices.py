import pytest

from paribus.errors import InputError
from paribus.models.prices import (
    Price,
    cost,
    cost_bound,
    dollars,
    estimate_input,
    find_price,
    parse_price,
)
from paribus.records import Usage
from tests.support.hosted import request


def test_a_listed_price_is_found_and_any_other_is_unknown():
    price = find_price("openai", "gpt-4o-mini")
    assert (price.input, price.output, price.cached) == pytest.approx((0.15, 0.6, 0.075))
    assert find_price("openai", "no-such-model") is None
    assert find_price("gemini", "gemma-3-27b-it") is None
    assert cost(Usage(5, 5), None) is None


def test_cost_counts_the_cache_the_batch_discount_and_the_providers_word():
    price, usage = parse_price("2,10,0.5"), Usage(1_000_000, 100_000, 400_000)
    assert cost(usage, price) == pytest.approx(2.4)
    assert cost(usage, price, batch=True) == pytest.approx(1.2)
    assert cost(Usage(5, 5, cost=0.3), price) == 0.3


@pytest.mark.parametrize("text", ["", "1", "a,b", "-1,2", "nan,1", "1,2,3,4"])
def test_a_bad_price_is_refused(text):
    with pytest.raises(InputError):
        parse_price(text)


def test_the_bound_allows_a_token_for_each_byte():
    price, asked = Price(1, 1), request("语" * 100)
    assert estimate_input(asked) < 300
    assert cost_bound(asked, price, 50) > cost(Usage(300, 50), price)


def test_a_small_cost_never_reads_as_zero():
    assert list(map(dollars, (0, 0.00042, 0.5, 1234.5))) == [
        "$0.00",
        "$0.00042",
        "$0.50",
        "$1,234.50",
    ]
