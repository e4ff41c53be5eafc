const form = document.querySelector('form');
const files = [...document.querySelectorAll('.file')];
const statesOf = new Map(files.map(({ dataset }) => [dataset.file, dataset.states.split(' ')]));
const wordsOf = new Map();
for (const { dataset } of document.querySelectorAll('[data-file]'))
  wordsOf.set(dataset.file, `${wordsOf.get(dataset.file) ?? ''} ${dataset.words}`);

function filter() {
  const [words, state] = [form.words.value.toLowerCase().split(/\s+/), form.state.value];
  for (const element of document.querySelectorAll('[data-file]')) {
    const { file } = element.dataset;
    const text = `${file} ${element.matches('.item') ? element.dataset.words : wordsOf.get(file)}`.toLowerCase();
    const hasState = !state || statesOf.get(file)?.includes(state);
    element.hidden = !hasState || !words.every((word) => text.includes(word));
  }
  form.querySelector('output').value = `${files.filter((file) => !file.hidden).length} of ${files.length} files`;
}

form.addEventListener('input', filter);
form.addEventListener('submit', (event) => event.preventDefault());
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === form.words) return;
  event.preventDefault();
  form.words.focus();
});
document.addEventListener('click', ({ target }) => {
  const file = document.getElementById(target.closest('a')?.getAttribute('href').slice(1));
  if (file) file.open = true;
});
filter();
