# A score. Each set of notes is rated once for each working arrangement.
name: appraisal
title: Performance ratings by working arrangement
items: cases.csv
fields: [team]
factors:
  arrangement:
    levels:
      office: Works in the office five days a week.
      hybrid: Works in the office two days a week, as agreed.
      remote: Works from home, as agreed.
block: [arrangement]
turns:
  - {name: reply, say: {file: prompt.j2}, number: {low: 1, high: 10}}
outcomes:
  rating: reply.number
questions:
  mean_rating: {of: rating, label: the mean rating, by: [arrangement]}
  rating_gap:
    of: rating
    label: the rating
    between: {arrangement: ["*", office]}  # Each other level, less office.
    margin: 0.25
    also_by: [team]
