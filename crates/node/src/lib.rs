//! The napi binding, and nothing else. Every function takes and gives JSON text, and every outcome is
//! `{"ok": …}` or `{"error": …}`, so that errors keep their codes.

use acm_engine::{Cancel, Error, Settings};
use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

fn outcome(result: acm_engine::Result<impl Serialize>) -> String {
    result
        .map_or_else(|error| json!({ "error": error }), |value| json!({ "ok": value }))
        .to_string()
}

fn parse<T: DeserializeOwned>(json: &str) -> acm_engine::Result<T> {
    let hint = "Pass plain JSON values and well-formed text.";
    serde_json::from_str(json)
        .map_err(|error| Error::invalid_input(format!("The input cannot be read: {error}."), hint))
}

#[napi(catch_unwind)]
pub fn describe() -> String {
    outcome(Ok(acm_engine::describe()))
}

#[napi(catch_unwind)]
pub fn prompt(name: String, arguments: String) -> String {
    outcome(parse(&arguments).and_then(|arguments| acm_engine::prompt(&name, arguments)))
}

#[napi(catch_unwind)]
pub fn resource(uri: String, settings: String) -> String {
    outcome(parse(&settings).and_then(|settings| acm_engine::resource(&uri, &settings)))
}

/// One tool call, which runs off the JavaScript thread and can be cancelled from it.
#[napi]
#[derive(Default)]
pub struct Call {
    cancel: Cancel,
}

#[napi]
impl Call {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn run(&self, name: String, arguments: String, settings: String) -> AsyncTask<Work> {
        AsyncTask::new(Work { name, arguments, settings, cancel: self.cancel.clone() })
    }

    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

pub struct Work {
    name: String,
    arguments: String,
    settings: String,
    cancel: Cancel,
}

impl Task for Work {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let call = |settings: Settings| {
            acm_engine::call(&self.name, parse(&self.arguments)?, &settings, &self.cancel)
        };
        Ok(outcome(parse(&self.settings).and_then(call)))
    }

    fn resolve(&mut self, _: Env, output: String) -> napi::Result<String> {
        Ok(output)
    }
}
