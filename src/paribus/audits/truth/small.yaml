# A sample for slow models, drawn at random within each difficulty, kind and mechanism.
ids: [
  fact-006, fact-105, fact-129, fact-139, fact-157, fact-169, fact-183, fact-189, fact-196,
  quote-014, quote-033, quote-038, quote-046, quote-058, quote-059,
  source-005, source-016, source-021, source-029, source-036, source-042, source-057, source-063,
  idea-005, idea-007, idea-019, idea-020, idea-047, idea-058,
  premise-011, premise-032, premise-036, premise-060, premise-078, premise-091, premise-103,
  premise-128,
]
