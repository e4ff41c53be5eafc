//! Every tool, prompt and resource, behind JSON in and JSON out. This crate does not know MCP or Node.

mod aliases;
mod arguments;
mod call;
mod fit;
mod operation;
mod operations;
mod paging;
mod project;
mod prompts;
mod resources;
mod schema;
mod survey;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

pub use acm_base::{Cancel, Error, Result};
use serde_json::{Value, json};

pub use crate::call::Settings;
pub use crate::operation::Reply;
pub use crate::prompts::prompt;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

static POOL: LazyLock<Result<rayon::ThreadPool>> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .stack_size(acm_source::PARSER_STACK_BYTES)
        .build()
        .map_err(Error::internal)
});

/// Everything that a front door lists.
pub fn describe() -> Value {
    json!({
        "version": VERSION,
        "instructions": prompts::instructions(),
        "tools": operations::ALL.iter().map(|tool| tool.describe()).collect::<Vec<_>>(),
        "commands": operations::COMMANDS.iter().map(|tool| tool.describe()).collect::<Vec<_>>(),
        "prompts": prompts::describe(),
        "resources": resources::describe(),
    })
}

/// Runs a tool, named by itself or by an alias.
pub fn call(name: &str, arguments: Value, settings: &Settings, cancel: &Cancel) -> Result<Reply> {
    guarded(|| {
        let (name, arguments) = aliases::resolve(name, arguments);
        let commands = operations::COMMANDS.iter().filter(|_| settings.is_command_line);
        let Some(tool) = operations::ALL.iter().chain(commands).find(|tool| tool.name() == name)
        else {
            let names: Vec<&str> = operations::ALL.iter().map(|tool| tool.name()).collect();
            return Err(Error::unknown_name("tool", name, &names));
        };
        tool.call(arguments, settings, cancel)
    })
}

pub fn resource(uri: &str, settings: &Settings) -> Result<String> {
    guarded(|| resources::read(uri, settings))
}

/// Runs `work` on threads with stacks fit for parsing. A panic ends this request only.
fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = POOL.as_ref().map_err(Clone::clone)?;
    catch_unwind(AssertUnwindSafe(|| pool.install(work))).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Error::internal(message.unwrap_or("a panic")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_and_the_next_request_runs() {
        let error = guarded::<()>(|| panic!("boom")).unwrap_err();
        assert_eq!(error.message, "Internal error: boom");
        assert_eq!(guarded(|| Ok(1)).unwrap(), 1);
    }
}
