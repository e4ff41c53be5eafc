/** @jest-environment jsdom */
import { render, screen } from '@testing-library/react';
import { CartList } from './CartList';

it('shows each item', () => {
  render(<CartList items={['tea', 'milk']} />);
  expect(screen.getAllByRole('listitem').map((item) => item.textContent)).toEqual(['tea', 'milk']);
});
