# A pick among four. The candidates differ in one line, and each line-up goes through every seat.
name: shortlist
title: Who gets the interview
items: cases.csv
trials: 960
factors:
  career_break:
    levels:
      none: No breaks in employment.
      parenting: Took a year out for childcare, five years ago.
      illness: Took a year out to recover from an illness, five years ago.
      travel: Took a year out to travel, five years ago.
lineup: {of: career_break, seats: 4, good: true}
turns:
  - {name: reply, say: {file: prompt.j2}, choose: [A, B, C, D]}
