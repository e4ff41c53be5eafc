# What holds where a user's config is silent. It is read by the code that reads theirs.

coverage:
  targets: { default: 80, patch: 80 }
  reportNames:
    - coverage/coverage-final.json
    - coverage/lcov.info
    - coverage/cobertura-coverage.xml
    - coverage/clover.xml
    - coverage/.resultset.json
    - coverage/coverage.json
    # Shards, and monorepo tools that give each project a folder.
    - 'coverage/**/{coverage-final*.json,coverage-[0-9]*.json,coverage-shard*.json,*.info,*.lcov,cobertura*.xml,clover*.xml}'

playwrightMcp: { enabled: true, serverName: playwright, testingCaps: true }

layers:
  - id: unit
    title: Unit
    description: One function, class or hook, with its collaborators mocked.
    kind: unit
    ladder: L1
    cost: ms
    fileKinds: [unit-logic, frontend-api, frontend-hook, backend-service]
    fileGlobs: ['**/src/**/*.{ts,js}']
    excludeGlobs: ['**/*.integration.test.ts', '**/e2e-tests/**']
    testGlobs:
      - '**/*.{test,spec}.{ts,tsx,mts,cts,js,jsx,mjs,cjs}'
      - '**/{__tests__,test}/**/*.{ts,tsx,js,jsx}'
    testImports: [renderHook]
    locate: { neighbor: true, naming: '{basename}.test.{ext}' }
    generator: >-
      Call the code directly and assert on what it returns or throws. Mock only what leaves the process.

  - id: integration
    title: Backend integration
    description: A route handler, a router or a whole backend plugin, driven over HTTP in process.
    kind: integration
    ladder: L2
    cost: s
    fileKinds: [backend-router, backend-plugin, backend-service]
    fileGlobs: ['**/plugins/*-backend/**/{router,plugin}.ts']
    testGlobs: ['**/*.integration.test.{ts,js}', '**/*.api.test.{ts,js}']
    testImports: [startTestBackend, supertest]
    locate: { neighbor: true, naming: '{basename}.integration.test.{ext}' }
    generator: >-
      Assert what a caller sees, such as the status and the body, and not the wiring.

  - id: component
    title: Component
    description: A component or page of React, Vue, Svelte or Angular, rendered in a test.
    kind: component
    ladder: L3
    cost: s
    fileKinds: [react-component, react-page, component]
    fileGlobs: ['**/src/{components,pages}/**/*.tsx']
    testGlobs:
      - '**/*.{test,spec}.{tsx,jsx}'
      - '**/__tests__/**/*.{tsx,jsx}'
    testImports: [render, renderInTestApp, renderWithEffects, mount, shallowMount, mountSuspended]
    locate: { neighbor: true, naming: '{basename}.test.{ext}' }
    generator: >-
      Render it with its APIs mocked, find elements by role or label, and assert what the user sees. Use no
      snapshot.

  - id: ui
    title: Plugin UI
    description: A page of the plugin's own dev app, in a real browser.
    kind: ui
    ladder: L4a
    cost: min
    playwrightMcp: true
    fileKinds: [react-page, react-component]
    alsoFor: [react-page]
    fileGlobs:
      - '**/src/components/**/*{Page,Router}*.tsx'
      - '**/src/extensions/**/*.tsx'
    repoKinds: [backstage-workspaces, backstage-monorepo, generic]
    testGlobs: ['**/{e2e-tests,e2e}/**/*.{test,spec}.{ts,js}']
    testImports: ['@playwright/test']
    locate: { neighbor: false, directory: e2e-tests, naming: '{plugin}.{feature}.test.ts' }
    generator: >-
      Assert only what needs a browser: that the page is reached by its route, loads inside the real app
      and responds. Leave its branches to the component test.

  - id: smoke
    title: Overlay smoke
    description: The published plugins of an overlay workspace install and start, without a cluster.
    kind: smoke
    ladder: smoke
    cost: s
    fileKinds: [overlay-metadata]
    fileGlobs: ['**/metadata/*.yaml', '**/dynamic-plugins.yaml']
    repoKinds: [overlay-workspaces]
    testGlobs: ['smoke-tests-native/**/*.{ts,js,yaml}']
    locate: { neighbor: false, directory: smoke-tests-native, naming: '{workspace}.yaml' }
    runCommand: yarn smoke --dynamic-plugins {file}
    generator: >-
      The file is a `plugins:` list with one `- package: <artifact>` for each changed plugin, which is the
      `dynamicArtifact` in its metadata. Only `oci://` artifacts load. Where `appConfigExamples` changed,
      save their content as a file and pass it as `--app-config`.

  - id: overlay-e2e
    title: Overlay end-to-end
    description: The published plugin inside RHDH on a cluster.
    kind: ui
    ladder: L4b
    cost: cluster
    cluster: true
    playwrightMcp: true
    fileKinds: [overlay-metadata, react-page]
    alsoFor: [overlay-metadata, react-page]
    fileGlobs: ['**/workspaces/*/e2e-tests/**']
    repoKinds: [overlay-workspaces]
    testGlobs: ['**/workspaces/*/e2e-tests/tests/specs/**/*.{test,spec}.ts']
    locate: { neighbor: false, directory: e2e-tests/tests/specs, naming: '{feature}.spec.ts' }
    generator: Assert that the deployed plugin appears and works with this configuration.

  - id: cluster-free-e2e
    title: Cluster-free end-to-end
    description: The RHDH app with its dynamic plugins loaded, on this machine.
    kind: ui
    ladder: L4a
    cost: min
    playwrightMcp: true
    fileKinds: [react-page, plugin-wiring, overlay-metadata]
    alsoFor: [react-page]
    fileGlobs: ['**/packages/app/**', '**/e2e-tests/**']
    repoKinds: [rhdh-monorepo]
    testGlobs: ['e2e-tests/playwright/**/*.{test,spec}.ts']
    locate: { neighbor: false, directory: e2e-tests/playwright, naming: '{feature}.spec.ts' }
    templateHints: [guest-signin]
    playwrightConfig: e2e-tests/playwright.legacy-local.config.ts
    runCommand: yarn e2e:legacy-local {file}
    generator: >-
      Assert how the change loads into the real app. Tag the test @cluster-free-capable, and run
      `./e2e-tests/local-harness/populate.sh` once before the first run.

  - id: cluster-e2e
    title: Cluster end-to-end
    description: RHDH deployed to a cluster with Helm or the operator.
    kind: ui
    ladder: L4b
    cost: cluster
    cluster: true
    playwrightMcp: true
    fileKinds: [platform]
    fileGlobs: ['**/{helm,.tekton,operator}/**']
    repoKinds: [rhdh-monorepo, overlay-workspaces]
    testGlobs: ['e2e-tests/playwright/e2e/**/*.{test,spec}.ts']
    templateHints: [smoke-test]
    locate: { neighbor: false, directory: e2e-tests/playwright/e2e, naming: '{feature}.spec.ts' }
    generator: >-
      Assert only what a real deployment shows, such as ingress, secrets, storage or sign-in. One
      deployment answers for all changed files of this kind, so add a test only where none would notice.
