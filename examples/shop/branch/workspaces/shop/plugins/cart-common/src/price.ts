export function price(cents: number, code?: string): number {
  if (cents < 0) {
    throw new RangeError('A price cannot be negative');
  }
  if (code === 'HALF') {
    return Math.round(cents / 2);
  }
  return cents;
}
