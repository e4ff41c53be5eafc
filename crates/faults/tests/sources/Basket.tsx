export function Basket({ items, onClear }: Props) {
  if (!items) return null;
  return (
    <section className={items.length ? 'full' : 'empty'}>
      {items.length > 9 && <Warning />}
      <button disabled={!items.length} onClick={() => onClear(true)}>
        Clear
      </button>
    </section>
  );
}
