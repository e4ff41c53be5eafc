import { price } from './price';

it('keeps a plain price', () => {
  expect(price(250)).toBe(250);
});

it('refuses a negative price', () => {
  expect(() => price(-1)).toThrow(RangeError);
});
