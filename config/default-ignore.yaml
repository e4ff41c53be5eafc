# Code that needs no test of its own. A user's `coverage.ignore` replaces all three lists.

everywhere:
  - '**/{node_modules,dist,dist-dynamic,dist-scalprum,dist-types,.yarn}/**'
  - '**/*.stories.*'
  - '**/*.min.js'

# A `docs` or `scripts` folder inside `src`, `app`, `pages` or `lib` is product code.
outsideSrc:
  - '**/{docs,scripts,coverage,.github,.storybook}/**'

# Elsewhere, `src/index.ts` may be the whole program.
inBackstagePackages:
  - 'src/{index,alpha}.{ts,tsx}'
  - 'src/plugin.ts'
  - 'src/translations/**'
  - 'dev/**'
