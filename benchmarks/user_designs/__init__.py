"""False alarms, false passes, coverage and power on random designs such as users write.

    python -m benchmarks.user_designs [--designs 220] [--runs 60] [--family NAME] [--seed 0]

Each design is a real audit file. Its trials, metrics, estimates and verdicts are the product's own,
and only the replies are simulated. Every run draws new items from a population whose truth is known
exactly, and is estimated alone, as a real run is. The truth is put at the null, just beyond the
margin, and at an effect of about 2.8 standard errors. A missed target exits 1.
"""
