# Code that needs no test of its own. A user's `coverage.ignore` replaces all of these lists.
# The first two match paths from the repository's root, and the others paths from a package's folder.

installed:
  - '**/{node_modules,.yarn}/**'
  - '**/*.min.js'

stories:
  - '**/*.stories.*'

# Inside `src`, `app`, `pages` or `lib`, a `dist` folder is product code.
built:
  - '**/{dist,dist-dynamic,dist-scalprum,dist-types}/**'

# A story, a tooling file or a part of a dev app counts as code when product code imports it.
tooling:
  - '{docs,scripts,coverage}/**'
  - '**/{.github,.storybook}/**'
  - '.*/**/scripts/**'

# These two hold in Backstage plugins and libraries. Elsewhere, `src/index.ts` may be the whole program.
devApp:
  - 'dev/**'

# A file of this list is left out only while it holds no logic.
wiring:
  - 'src/{index,alpha}.{ts,tsx}'
  - 'src/plugin.ts'
  - 'src/translations/**'
