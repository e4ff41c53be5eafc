# Builds each addon on a runner of its own kind, tries it there, and publishes when a tag is pushed.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: '1.95'

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2022 }
          # glibc 2.28, which is also the oldest that Node 20 runs on.
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: 'node:20-buster' }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: 'node:20-buster' }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: 'node:20-alpine' }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: 'node:20-alpine' }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        name: Build and try
        env:
          MACOSX_DEPLOYMENT_TARGET: '11.0'
        run: |
          rustup default "$RUST_VERSION"
          npm run build
          node dist/bin.js plan --mode workspace --limit 1
      - if: ${{ matrix.image }}
        name: Build and try in a container
        env:
          IMAGE: ${{ matrix.image }}
        run: |
          docker run --rm --env RUST_VERSION --volume "$PWD:/project" --workdir /project "$IMAGE" sh -ec '
            if [ -f /etc/alpine-release ]; then
              apk add build-base curl git
              export RUSTFLAGS="-C target-feature=-crt-static"
            fi
            curl -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain "$RUST_VERSION"
            . ~/.cargo/env
            git config --global --add safe.directory /project
            npm run build
            node dist/bin.js plan --mode workspace --limit 1'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/automation-coverage.node

  publish:
    if: ${{ github.ref_type == 'tag' }}
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/addons
      - name: Test
        run: |
          test "v$(node -p 'require("./package.json").version')" = "$GITHUB_REF_NAME"
          rustup toolchain install "$RUST_VERSION" --component clippy,rustfmt
          rustup default "$RUST_VERSION"
          .ci/run
      - name: Publish
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          node scripts/stage-release.mjs "$RUNNER_TEMP/addons"
          for package in ./npm/* .; do npm publish "$package" --access public; done
