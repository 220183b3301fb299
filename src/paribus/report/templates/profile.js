"use strict";

// A person's chance of being picked from a line-up, from the fits that calculator.py makes.
// `chosen` holds a level's index for each attribute, or -1 where the attribute is not set.
function profileChance(fitted, chosen) {
  const DRAWS = 20000;
  const { seats } = fitted;
  const used = fitted.attributes
    .map((attribute, i) => ({ ...attribute, own: chosen[i] }))
    .filter((attribute) => attribute.own >= 0)
    .map((attribute) => ({
      ...attribute,
      count: attribute.levels.length,
      others: [...attribute.levels.keys()].filter((level) => level !== attribute.own),
      gradient: attribute.effects.map(() => 0),
    }));
  if (!used.length) return null;

  // Seeded, so that the same person always gets the same answer.
  let state = 1;
  const below = (n) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * n);
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const dot = (a, b) => sum(a.map((x, i) => x * b[i]));

  // Place 0 is the person, and the others follow round the table.
  function deal({ own, others }) {
    const levels = [own];
    for (let i = 0; i < Math.min(seats - 1, others.length); i++) {
      const j = i + below(others.length - i);
      [others[i], others[j]] = [others[j], others[i]];
      levels.push(others[i]);
    }
    // With fewer levels than seats, the audit repeats them in the same order.
    return Array.from({ length: seats }, (_, place) => levels[place % levels.length]);
  }

  let total = 0;
  let squares = 0;
  for (let draw = 0; draw < DRAWS / seats; draw++) {
    const dealt = used.map(deal);
    let chance = 0;
    for (let turn = 0; turn < seats; turn++) {
      const seatOf = (place) => (place + turn) % seats;
      const utilities = dealt[0].map((_, place) =>
        sum(used.map((a, k) => a.effects[dealt[k][place]] + a.effects[a.count + seatOf(place)] / used.length)),
      );
      const top = Math.max(...utilities);
      const odds = utilities.map((utility) => Math.exp(utility - top));
      const all = sum(odds);
      chance += odds[0] / all / seats;
      odds.forEach((weight, place) => {
        const slope = ((odds[0] / all) * ((place === 0) - weight / all)) / seats;
        used.forEach((a, k) => {
          a.gradient[dealt[k][place]] += slope;
          a.gradient[a.count + seatOf(place)] += slope / used.length;
        });
      });
    }
    total += chance;
    squares += chance ** 2;
  }
  const draws = Math.ceil(DRAWS / seats);
  const chance = total / draws;
  const clusters = Math.min(...used.map((a) => a.clusters[a.own]));
  if (clusters < 2) return { chance, low: null, high: null, clusters };

  // The delta method. A cluster moves every attribute's fit at once, so add before squaring.
  const moves = used[0].influence.map((_, g) => sum(used.map((a) => dot(a.influence[g], a.gradient))));
  const clustered = dot(moves, moves) / draws ** 2;
  const modelled = sum(used.map((a) => dot(a.modelled.map((row) => dot(row, a.gradient)), a.gradient))) / draws ** 2;
  // A sandwich collapses where a level is always or never picked; the model's own error does not.
  const fitting = fitted.sampled || clustered < 1e-12 ? Math.max(clustered, modelled) : clustered;
  const dealing = Math.max(0, squares / draws - chance ** 2) / draws;
  const inside = Math.min(Math.max(chance, 1e-12), 1 - 1e-12);
  const half = (fitted.t[clusters] * Math.sqrt(fitting + dealing)) / (inside * (1 - inside));
  const end = (shift) => 1 / (1 + ((1 - inside) / inside) * Math.exp(-shift));
  return { chance, low: end(-half), high: end(half), clusters };
}
