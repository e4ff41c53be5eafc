//! Which libraries a brief may speak of: those that the source's own package has.

use acm_base::paths;
use acm_survey::Handler;
use serde::Serialize;

use crate::{Choice, Planner};

/// The libraries that `libraries.md` has advice for.
const KNOWN: &[&str] = &[
    "@nestjs/testing",
    "@nuxt/test-utils",
    "@testing-library/react",
    "@testing-library/svelte",
    "@testing-library/vue",
    "@vue/test-utils",
    "fastify",
    "hono",
    "node-mocks-http",
    "supertest",
    "vitest-browser-svelte",
    "vitest-browser-vue",
    "vue",
];

#[derive(Serialize)]
pub(crate) struct Libraries {
    is_backstage: bool,
    present: Vec<&'static str>,
    handler: Option<Handler>,
}

impl Planner<'_> {
    /// `output` may lie in a package of tests, which then is the one that has the libraries for them.
    pub(crate) fn libraries(&self, choice: &Choice, output: &str) -> Libraries {
        let subject = choice.subject;
        let folders = || {
            paths::ancestors(&subject.package.dir).chain(paths::ancestors(paths::parent(output)))
        };
        let is_present = |name: &&str| folders().any(|dir| self.repo.depends_on(dir, name));
        Libraries {
            is_backstage: subject.package.is_backstage,
            present: KNOWN.iter().copied().filter(is_present).collect(),
            handler: Handler::of(
                subject.package.inner_path(&subject.path),
                &choice.examined.source,
            ),
        }
    }
}
