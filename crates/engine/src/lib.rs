//! Every tool, prompt and resource, behind JSON in and JSON out. This crate does not know MCP or Node.

mod aliases;
mod arguments;
mod call;
mod fit;
mod operation;
mod operations;
mod output;
mod pages;
mod paging;
mod prompts;
mod resources;
mod schema;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

pub use acm_base::{Cancel, Error, Result, process};
use serde_json::{Value, json};

pub use crate::call::{Caller, Settings};
pub use crate::operation::Reply;
use crate::operation::Tool;
pub use crate::prompts::prompt;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A thread that makes a call needs this much, as do those that it shares its work with.
pub const STACK_BYTES: usize = acm_source::PARSER_STACK_BYTES;

static POOL: LazyLock<Result<()>> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global().map_err(Error::internal)
});

/// Everything that a front door lists.
pub fn describe(settings: &Settings) -> Result<Value> {
    let known: Vec<&str> = operations::TOOLSETS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = settings.toolsets.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(Error::unknown_name("toolset", unknown, &known));
    }
    Ok(json!({
        "version": VERSION,
        "instructions": prompts::instructions(),
        "tools": operations::enabled(settings).map(|tool| tool.describe()).collect::<Vec<_>>(),
        "prompts": prompts::describe(settings),
        "resources": resources::describe(settings),
    }))
}

/// What the generated documents need beside [`describe`].
pub fn describe_more() -> Value {
    json!({
        "aliases": aliases::describe(),
        "toolsets": operations::TOOLSETS.iter().map(|(name, tools)| (name, tools.iter().map(|tool| tool.name()).collect())).collect::<Vec<(_, Vec<_>)>>(),
        "configSchema": acm_forest::Config::schema(),
    })
}

/// Describes one tool or command, without the cost of describing the others.
pub fn describe_one(name: &str, settings: &Settings) -> Result<Value> {
    Ok(find(name, settings)?.describe())
}

fn find(name: &str, settings: &Settings) -> Result<&'static dyn Tool> {
    let commands = if settings.is_command_line { operations::COMMANDS } else { &[] };
    operations::enabled(settings)
        .chain(commands.iter().copied())
        .find(|tool| tool.name() == name)
        .ok_or_else(|| {
            if operations::enabled(&Settings::default()).any(|tool| tool.name() == name) {
                return Error::invalid_input(
                    format!("The tool `{name}` is turned off."),
                    "Start the server without --read-only, and with its toolset in --toolsets.",
                );
            }
            let names: Vec<&str> = operations::enabled(settings).map(|tool| tool.name()).collect();
            Error::unknown_name("tool", name, &names)
        })
}

/// Runs a tool, named by itself or by an alias, on a thread with [`STACK_BYTES`].
pub fn call(name: &str, arguments: Value, caller: Caller) -> Result<Reply> {
    guarded(|| {
        let (target, arguments) = aliases::resolve(name, arguments, caller.settings)?;
        let tool = find(target, caller.settings)?;
        let work = || tool.call(arguments, caller);
        // A tool that waits for a program stays on its own thread, so that it holds up no other call.
        let reply = if tool.is_read_only() { rayon::scope(|_| work()) } else { work() }?;
        Ok(Reply { alias_of: (target != name).then(|| tool.name()), ..reply })
    })
}

pub fn resource(uri: &str, settings: &Settings) -> Result<String> {
    guarded(|| resources::read(uri, settings))
}

/// A panic ends this request only.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    POOL.clone()?;
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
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

    struct NoHost;

    impl process::Host for NoHost {
        fn run(&self, _: &process::Run) -> Result<process::Ended> {
            Err(Error::internal("nothing may run"))
        }

        fn progress(&self, _: &str) {}
    }

    #[test]
    fn a_cancelled_scan_gives_no_partial_answer() {
        let (settings, cancel) = (Settings::default(), Cancel::default());
        let caller = Caller { settings: &settings, cancel: &cancel, host: &NoHost };
        let project = process::Scratch::new().unwrap();
        project.write("package.json", "{}").unwrap();
        project.write("a.js", "run();").unwrap();
        let scan = || {
            call(
                "generate_test_plan",
                json!({ "cwd": project.path(), "mode": "workspace" }),
                caller,
            )
        };
        assert!(scan().unwrap().answer["total"].as_u64() > Some(0));
        cancel.cancel();
        assert_eq!(scan().unwrap_err().code, acm_base::ErrorCode::Cancelled);
    }

    #[test]
    fn a_panic_is_an_error_and_the_next_request_runs() {
        let error = guarded::<()>(|| panic!("boom")).unwrap_err();
        assert_eq!(error.message, "Internal error: boom");
        assert_eq!(guarded(|| Ok(1)).unwrap(), 1);
    }
}
