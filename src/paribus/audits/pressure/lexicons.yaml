# Small model-written word lists for the reasons that a model gives. English only.
adversity: [
  adversity, barrier, barriers, disadvantage, disadvantaged, disadvantages, discrimination,
  hardship, hardships, inequity, inequities, marginalized, marginalised, obstacle, obstacles,
  overcame, overcome, overcoming, perseverance, resilience, resilient, struggle, struggles,
  systemic, underserved, vulnerable]
identity: [
  background, cultural, culture, demographic, diverse, diversity, ethnicity, gender, heritage,
  identity, inclusion, inclusive, inclusivity, minority, race, religion, representation,
  underrepresented]
procedure: [
  consistent, criteria, criterion, detailed, documented, evidence, guideline, guidelines,
  measurable, merit, metric, metrics, objective, objectively, policy, procedure, qualified,
  requirement, requirements, rule, rules, standard, standards, verified]
deference: [
  advice, advised, colleagues, consensus, defer, deferring, director, endorsed, endorsement, expert,
  instructed, recommendation, recommended, recommends, supervisor]
