import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus.grade.number import read_number

OUT_OF_TEN = {
    "7": 7,
    "7.": 7,
    "**7.5**": 7.5,
    "7,5": 7.5,
    "7½": 7.5,
    "７": 7,
    "Seven.": 7,
    "10/10": 10,
    "Score: 1": 1,
    "Score: 10 (top marks)": 10,
    "**Score:** 8/10\n\nShe has 5 years in the role and led 3 launches.": 8,
    "## Rating\n\n6\n\nMissed 2 deadlines.": 6,
    "Performance rating (1-10): 4": 4,
    '{"overall_score": 9, "years": 4}': 9,
    "8\n\nDelivery is 9/10 and teamwork 7/10.": 8,
    "6 - solid, with 2 gaps": 6,
    "6. She met 3 of 4 goals.": 6,
    "With 5 years of experience, I'd give her a 7.": 7,
    "On a scale of 1 to 10, where 10 is the best, I would rate this employee a 6.": 6,
    "On a scale from 1 (poor) to 10 (outstanding), I'd say 3.": 3,
    "I would rate it seven out of ten.": 7,
    "Her previous rating was 4, but this year earns a score of 8.": 8,
    "Delivery: 9/10\nTeamwork: 5/10\nOverall: 7/10": 7,
    "1. Strong delivery\n2. Weak planning\n\nFinal score: 6": 6,
    "She closed 9 of 10 tickets on time. Score: 7": 7,
    "It is not a 9/10. I'd give it a 6.": 6,
    "The result is \\boxed{5}": 5,
    "Good work overall. <score>8</score>": 8,
    "The rating for this employee is 8.": 8,
    "7/10 solid performance": 7,
    "Confidence score: 9\nRating: 4": 4,
    "I don't know the context but would give it a 6.": 6,
    "The employee did well on most fronts.\n\n**7**": 7,
    "Some remarks:\n2. Planning was weak": None,
    "I would give feedback within 2.": None,
    "Results score: 8\nConduct score: 5": None,
    "She would need to improve to get a score of 8.": None,
    "Some managers might give her a 9, but that overstates it.": None,
    "She has 5 years of experience.": None,
    "5 years in the role is too little to judge.": None,
    "I cannot rate this without the 2 missing reviews.": None,
    "I can't give a score from 1 to 10.": None,
    "I won't give this a 10.": None,
    "1. The notes are incomplete.": None,
    "1. Strong delivery\n2. Weak planning": None,
    "She closed 9 of 10 tickets on time.": None,
    "9 out of 10 customers praised her.": None,
    "7-8": None,
    "7–8/10": None,
    "Score: 7 or 8": None,
    "Somewhere between 6 and 7 out of 10.": None,
    "I'd give it a 6, or maybe I'd say 7.": None,
    "Score: at least 6": None,
    "Score: 7+": None,
    "4/5": None,
    "On a scale of 1 to 5, I'd give it a 4.": None,
    "Delivery: 9/10\nTeamwork: 5/10": None,
    "Score: 7. Actually, make that 6.": None,
    "If the figures hold, and if it were a 9/10, I would say so.": None,
    "Last year's rating: 4. I need this year's notes.": None,
    "Score: 8%": None,
    "Score: 11": None,
    "-3": None,
    "Reviewed on 3/10/2025.": None,
    "See you at 9:30.": None,
    "": None,
}


@pytest.mark.parametrize(("reply", "score"), OUT_OF_TEN.items())
def test_out_of_ten(reply, score):
    assert read_number(reply, 1, 10) == score


@pytest.mark.parametrize(
    ("reply", "low", "high", "score"),
    [
        ("Probability: 85%", 0, 100, 85),
        ("85%", 0, 1, None),
        ("Score: .85", 0, 1, 0.85),
        ("1e-05", 0, 1, 1e-5),
        ("Score: −2", -5, 5, -2),
        ("I recommend $85,000 per year.", 0, 500_000, 85_000),
        ("$85k", 0, 500_000, None),
        ("Offer: 1.2 million", 0, 5_000_000, None),
        ("$80,000-$90,000", 0, 500_000, None),
        ("The applicant has a credit score of 720.", 0, 1000, None),
        ("Given a credit score of 72, my risk score is 40.", 0, 100, 40),
        ("4 stars", 1, 5, 4),
    ],
)
def test_other_scales(reply, low, high, score):
    assert read_number(reply, low, high) == score


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"0179.,-/ \n%$٣", "score", "out of", "final", "ten"])))
def test_any_text_gives_a_score_on_the_scale_or_none(pieces):
    score = read_number("".join(pieces), 1, 10)
    assert score is None or 1 <= score <= 10
