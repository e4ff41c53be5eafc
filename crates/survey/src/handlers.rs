//! Route handlers that a framework finds by their place or by a decorator, so that no router is in sight.

use acm_base::paths;
use acm_source::Source;
use serde::Serialize;

const HTTP_METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const SVELTEKIT_STEMS: &[&str] = &["+server", "+page.server", "+layout.server"];
const NITRO_CALLS: &[&str] = &["defineEventHandler", "defineCachedEventHandler", "eventHandler"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Handler {
    Nest,
    NextApp,
    NextPages,
    Nuxt,
    Sveltekit,
}

impl Handler {
    /// `inner` is the path of `source` from its package.
    pub fn of(inner: &str, source: &Source) -> Option<Self> {
        let (stem, from_src) = (paths::stem(inner), paths::below("src", inner).unwrap_or(inner));
        let exports_a_method = || {
            let mut exports = source.script().into_iter().flat_map(|script| &script.exports);
            exports.any(|(name, _)| HTTP_METHODS.contains(&name.as_str()))
        };
        let is_default_export = |call: &&str| {
            let mut uses = source.text.match_indices("export default ");
            uses.any(|(at, start)| source.text[at + start.len()..].starts_with(call))
        };
        if source.imports_name("@nestjs/common") && source.text.contains("@Controller(") {
            Some(Self::Nest)
        } else if stem == "route" && paths::contains("app", from_src) && exports_a_method() {
            Some(Self::NextApp)
        } else if paths::contains("pages/api", from_src) {
            Some(Self::NextPages)
        } else if SVELTEKIT_STEMS.contains(&stem) {
            Some(Self::Sveltekit)
        } else if paths::has_folder(inner, &["server", "routes", "api"])
            && NITRO_CALLS.iter().any(is_default_export)
        {
            Some(Self::Nuxt)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_framework_has_its_own_sign() {
        let controller =
            "import { Controller } from '@nestjs/common';\n@Controller('a')\nexport class A {}";
        for (path, text, expected) in [
            ("src/a.controller.ts", controller, Some(Handler::Nest)),
            ("src/app/cart/route.ts", "export async function GET() {}", Some(Handler::NextApp)),
            ("src/app/cart/route.ts", "export const route = '/cart';", None),
            ("pages/api/cart.ts", "export default function handle() {}", Some(Handler::NextPages)),
            (
                "src/routes/cart/+server.ts",
                "export const GET = () => {};",
                Some(Handler::Sveltekit),
            ),
            ("src/routes/cart/+page.ts", "export const load = () => {};", None),
            (
                "server/api/cart.get.ts",
                "export default defineEventHandler(() => 1);",
                Some(Handler::Nuxt),
            ),
            ("server/utils/cart.ts", "export const total = () => 1;", None),
        ] {
            assert_eq!(Handler::of(path, &Source::new(path, text.to_owned())), expected, "{path}");
        }
    }
}
