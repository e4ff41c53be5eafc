//! Scripts that a known tool reads as its settings. An application's own `auth.config.ts` is none.

use acm_base::paths;

/// Each of these tools reads `<tool>.config.*`, or a name like it.
const TOOLS: &[&str] = &[
    "astro",
    "ava",
    "babel",
    "build",
    "capacitor",
    "changelog",
    "commitlint",
    "craco",
    "cspell",
    "cucumber",
    "cypress",
    "docusaurus",
    "drizzle",
    "ecosystem",
    "electron",
    "esbuild",
    "eslint",
    "forge",
    "graphql",
    "hardhat",
    "i18next-parser",
    "jest",
    "karma",
    "knip",
    "kubb",
    "lage",
    "lingui",
    "lint-staged",
    "mdsx",
    "metro",
    "next",
    "next-sitemap",
    "nightwatch",
    "nuxt",
    "nyc",
    "open-next",
    "openapi-ts",
    "orval",
    "oxfmt",
    "oxlint",
    "panda",
    "playwright",
    "postcss",
    "prettier",
    "prisma",
    "protractor",
    "quasar",
    "react-native",
    "react-router",
    "release",
    "remix",
    "rolldown",
    "rollup",
    "rsbuild",
    "rslib",
    "rspack",
    "stencil",
    "stryker",
    "stylelint",
    "svelte",
    "svgo",
    "tailwind",
    "tsdown",
    "tsup",
    "typedoc",
    "uno",
    "velite",
    "vite",
    "vitest",
    "vue",
    "wdio",
    "web-test-runner",
    "webpack",
    "windi",
    "wxt",
    "xo",
];
const ROLES: &[&str] = &["config", "conf", "setup", "preset", "workspace"];
const WHOLE_NAMES: &[&str] = &["gulpfile", "gruntfile", "knexfile", "dangerfile", "plopfile"];
/// These hidden files configure a tool, as do all whose name ends in `rc`.
const HIDDEN_NAMES: &[&str] =
    &["pnp", "pnpmfile", "dependency-cruiser", "size-limit", "release-it"];

pub(crate) fn configures_a_tool(path: &str) -> bool {
    let stem = paths::stem(path).to_lowercase();
    let mut parts = stem.trim_start_matches('.').split('.');
    let first = parts.next().unwrap_or_default();
    if stem.starts_with('.') {
        return first.ends_with("rc") || HIDDEN_NAMES.contains(&first);
    }
    WHOLE_NAMES.contains(&first) || TOOLS.contains(&first) && parts.any(|it| ROLES.contains(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_tool_has_a_config() {
        for name in [
            "vite.config.ts",
            "jest.e2e.config.js",
            "karma.conf.js",
            ".eslintrc.cjs",
            "Gruntfile.js",
        ] {
            assert!(configures_a_tool(name), "{name}");
        }
        for name in ["auth.config.ts", "app.config.ts", "next.js", ".server.ts", "config.js"] {
            assert!(!configures_a_tool(name), "{name}");
        }
    }
}
