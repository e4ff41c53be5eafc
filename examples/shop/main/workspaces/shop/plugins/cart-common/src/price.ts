export function price(cents: number): number {
  if (cents < 0) {
    throw new RangeError('A price cannot be negative');
  }
  return cents;
}
