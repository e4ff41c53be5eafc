const CODE = /^[A-Z]{3}-\d+$/;

export function total(items: Item[], options?: Options) {
  const limit = options?.limit ?? 100;
  let sum = 0;
  for (const item of items.filter((each) => CODE.test(each.code))) {
    if (item.count > 10 && !item.isGift) {
      sum += Math.floor(item.price * item.count * 0.9);
    }
  }
  return { sum: Math.min(sum, limit), label: `${items.length} items` };
}
