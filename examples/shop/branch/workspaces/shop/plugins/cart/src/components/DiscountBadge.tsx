export function DiscountBadge({ code }: { code?: string }) {
  if (!code) {
    return null;
  }
  return <mark>Discount {code}</mark>;
}
