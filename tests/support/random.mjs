/** A seeded source of whole numbers from 0 up to, and without, `below`. */
export function randomFrom(seed) {
  let state = seed;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}
