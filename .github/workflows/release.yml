# Builds each addon on a runner of its own kind, packs the packages, and tries them on each platform.
# For a tag, it then publishes those very tarballs. docs/releasing.md has the steps.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: '1.95'

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include: &platforms
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2022 }
          # glibc 2.28, which is also the oldest that Node 20 runs on.
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: 'node:20-buster' }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: 'node:20-buster' }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: 'node:20-alpine' }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: 'node:20-alpine' }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        name: Build
        env:
          MACOSX_DEPLOYMENT_TARGET: '11.0'
        run: |
          rustup default "$RUST_VERSION"
          npm run build
      - if: ${{ matrix.image }}
        name: Build in a container
        env:
          IMAGE: ${{ matrix.image }}
        run: |
          docker run --rm --env RUST_VERSION --volume "$PWD:/project" --workdir /project "$IMAGE" sh -ec '
            if [ -f /etc/alpine-release ]; then apk add build-base curl; fi
            curl -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain "$RUST_VERSION"
            . ~/.cargo/env
            npm run build'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/automation-coverage.node

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/addons
      - if: ${{ github.ref_type == 'tag' }}
        name: Compare the tag with the version
        run: test "v$(jq -r .version package.json)" = "$GITHUB_REF_NAME"
      - name: Test
        run: |
          rustup toolchain install "$RUST_VERSION" --component clippy,rustfmt
          rustup default "$RUST_VERSION"
          .ci/run
      - name: Pack
        run: |
          node scripts/stage-release.mjs "$RUNNER_TEMP/addons"
          mkdir -p packages/platforms
          npm pack ./npm/* --pack-destination packages/platforms
          npm pack --pack-destination packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: packages

  try:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        include: *platforms
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        name: Check a branch
        run: node scripts/try-package.mjs packages/*.tgz packages/platforms/*-"$PLATFORM"-*.tgz
      - if: ${{ matrix.image }}
        name: Check a branch in a container
        run: |
          docker run --rm --init --env PLATFORM --volume "$PWD:/project" --workdir /project "$IMAGE" sh -ec '
            if [ -f /etc/alpine-release ]; then apk add git; fi
            node scripts/try-package.mjs packages/*.tgz packages/platforms/*-"$PLATFORM"-*.tgz'

  # Only this job can publish, and it runs no code of the project or of its dependencies.
  publish:
    if: ${{ github.ref_type == 'tag' }}
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - name: Install an npm that has trusted publishing
        run: npm install --global 'npm@^11.5.1'
      - name: Publish
        run: |
          # The main package goes last, because it depends on the others. A second run skips what the first published.
          for tarball in ./packages/platforms/*.tgz ./packages/*.tgz; do
            id=$(tar -xOf "$tarball" package/package.json | jq -r '.name + "@" + .version')
            if [ -n "$(npm view "$id" version 2>/dev/null)" ]; then
              echo "$id is published already."
            else
              npm publish "$tarball" --provenance --access public
            fi
          done
