//! The one declaration of a tool. Schemas, TypeScript types, the MCP listing and CLI flags derive from it.

use std::marker::PhantomData;

use acm_base::{Error, Result, Warning};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::call::{Call, Caller};
use crate::{arguments, fit, schema};

pub(crate) trait Operation {
    const NAME: &'static str;
    const TITLE: &'static str;
    /// What it does, what it does not, its limits, and what to call when it fails.
    const DESCRIPTION: &'static str;
    /// Whether the tool writes nothing and runs none of the user's code.
    const READ_ONLY: bool = true;

    /// The comment on each field is that argument's description.
    type Request: DeserializeOwned + JsonSchema;
    /// The answer starts with `summary`. The call's warnings are added to it.
    type Answer: Serialize + JsonSchema;

    fn example() -> Value;

    fn run(call: &Call, request: Self::Request) -> Result<Self::Answer>;

    /// The answer as text, where that is not its JSON.
    fn text(_answer: &Value) -> Option<String> {
        None
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// The tool that answered, where it was called by an alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias_of: Option<&'static str>,
    pub answer: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct WithWarnings<A> {
    #[serde(flatten)]
    answer: A,
    /// Whatever makes this answer less than whole.
    warnings: Vec<Warning>,
}

/// An [`Operation`] with its types erased, so that all of them fit in one list.
pub(crate) trait Tool: Sync {
    fn name(&self) -> &'static str;
    fn is_read_only(&self) -> bool;
    fn describe(&self) -> Value;
    fn call(&self, arguments: Value, caller: Caller) -> Result<Reply>;
}

pub(crate) struct Declared<O>(pub PhantomData<fn() -> O>);

impl<O: Operation> Tool for Declared<O> {
    fn name(&self) -> &'static str {
        O::NAME
    }

    fn is_read_only(&self) -> bool {
        O::READ_ONLY
    }

    fn describe(&self) -> Value {
        json!({
            "name": O::NAME,
            "title": O::TITLE,
            "description": if O::READ_ONLY { O::DESCRIPTION.to_owned() } else { format!("{} WRITE: requires approval.", O::DESCRIPTION) },
            "inputSchema": schema::input::<O::Request>(O::example()),
            "outputSchema": schema::output::<WithWarnings<O::Answer>>(),
            "annotations": { "readOnlyHint": O::READ_ONLY, "openWorldHint": false },
        })
    }

    fn call(&self, arguments: Value, caller: Caller) -> Result<Reply> {
        let arguments = arguments::check(arguments, &schema::input::<O::Request>(O::example()))?;
        let call = Call::new(O::NAME, &arguments, caller);
        let request = serde_json::from_value(Value::Object(arguments)).map_err(Error::internal)?;
        let answer = O::run(&call, request)?;
        call.cancel.check()?;
        reply::<O>(&call, answer)
    }
}

pub(crate) fn reply<O: Operation>(call: &Call, answer: O::Answer) -> Result<Reply> {
    let mut answer = serde_json::to_value(WithWarnings { answer, warnings: call.warnings() })
        .map_err(Error::internal)?;
    fit::shrink(&mut answer, call.settings.max_answer_chars);
    Ok(Reply { alias_of: None, text: O::text(&answer), answer })
}
