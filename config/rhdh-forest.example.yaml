# Copy this to `.automation-coverage.yaml` in or above your repository, or to
# `~/.config/automation-coverage/config.yaml`. Every key is optional; see docs/configuration.md.

# Needed only where the clones are not siblings under their usual names. Export FOREST_ROOT as the folder
# that holds them. A row whose variable is unset, or whose folder is missing, is left out.
forest:
  - { key: plugins, kind: backstage-workspaces, path: '${FOREST_ROOT}/rhdh-plugins' }
  - { key: community, kind: backstage-workspaces, path: '${FOREST_ROOT}/community-plugins' }
  - { key: rhdh, kind: rhdh-monorepo, path: '${FOREST_ROOT}/rhdh' }
  - { key: overlay, kind: overlay-workspaces, path: '${FOREST_ROOT}/rhdh-plugin-export-overlays' }
  - { key: shared-e2e, kind: shared-playwright, path: '${FOREST_ROOT}/lightspeed-playwright-e2e' }
  - { key: e2e-utils, kind: shared-playwright, path: '${FOREST_ROOT}/rhdh-e2e-test-utils' }
  - { key: backstage, kind: backstage-monorepo, path: '${FOREST_ROOT}/backstage' }

coverage:
  targets: { patch: 80 }

playwrightMcp:
  enabled: true
  serverName: playwright

# For a team without a cluster.
disabledLayers: [cluster-e2e]

layers:
  # A built-in id changes only the keys given here.
  - id: ui
    runCommand: APP_MODE=legacy npx playwright test --project=en {file}

  # A new id adds a layer, which is planned for every file that it matches.
  - id: contract
    title: HTTP contract
    cost: s
    fileKinds: [backend-router]
    testGlobs: ['**/*.contract.test.ts']
    locate: { neighbor: true, naming: '{basename}.contract.test.ts' }
    generator: Check each response against the plugin's OpenAPI schema.
