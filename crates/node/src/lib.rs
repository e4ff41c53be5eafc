//! The napi binding, and nothing else. Every function takes and gives JSON text, and every outcome is
//! `{"ok": …}` or `{"error": …}`, so that errors keep their codes.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use acm_engine::process::{Ended, GoAhead, Host, Run};
use acm_engine::{Caller, Cancel, Error, Settings};
use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
pub fn describe(settings: String) -> String {
    outcome(parse(&settings).and_then(|settings| acm_engine::describe(&settings)))
}

#[napi(catch_unwind)]
pub fn describe_one(name: String, settings: String) -> String {
    outcome(parse(&settings).and_then(|settings| acm_engine::describe_one(&name, &settings)))
}

#[napi(catch_unwind)]
pub fn describe_more() -> String {
    outcome(Ok(acm_engine::describe_more()))
}

#[napi(catch_unwind)]
pub fn prompt(name: String, arguments: String) -> String {
    outcome(parse(&arguments).and_then(|arguments| acm_engine::prompt(&name, arguments)))
}

#[napi(catch_unwind)]
pub fn resource(uri: String, settings: String) -> String {
    outcome(parse(&settings).and_then(|settings| acm_engine::resource(&uri, &settings)))
}

/// Takes `{"progress": …}`, `{"run": …}` and `{"paused": …}`, and last the call's outcome.
type Listener = ThreadsafeFunction<String, (), String, Status, false>;

/// The channels on which each run so far waits for its end.
type Replies = Mutex<Vec<Sender<String>>>;

struct JavaScript {
    listener: Listener,
    /// The channels are dropped with the `Call`, so that no thread waits for a caller that is gone.
    replies: Weak<Replies>,
    go_aheads: Mutex<Receiver<Option<GoAhead>>>,
}

impl JavaScript {
    fn tell(&self, event: String) -> Status {
        self.listener.call(event, ThreadsafeFunctionCallMode::Blocking)
    }
}

impl Host for JavaScript {
    fn run(&self, run: &Run) -> acm_engine::Result<Ended> {
        let (reply, awaited) = channel();
        let serial = {
            let replies =
                self.replies.upgrade().ok_or_else(|| Error::internal("the caller is gone"))?;
            let mut replies = replies.lock().unwrap_or_else(PoisonError::into_inner);
            replies.push(reply);
            replies.len() - 1
        };
        match self.tell(json!({ "run": run, "serial": serial }).to_string()) {
            Status::Ok => parse(&awaited.recv().map_err(Error::internal)?),
            closing => Err(Error::internal(closing)),
        }
    }

    fn pause(&self, reply: &str) -> Option<GoAhead> {
        let go_aheads = self.go_aheads.lock().unwrap_or_else(PoisonError::into_inner);
        let is_told = self.tell(format!(r#"{{"paused":{reply}}}"#)) == Status::Ok;
        if is_told { go_aheads.recv().ok()? } else { None }
    }

    fn progress(&self, message: &str) {
        self.tell(json!({ "progress": message }).to_string());
    }
}

/// One tool call. It has a thread of its own, since Node's few are needed for file access.
#[napi]
pub struct Call {
    cancel: Cancel,
    replies: Arc<Replies>,
    go_aheads: Sender<Option<GoAhead>>,
}

#[napi]
impl Call {
    #[napi(constructor)]
    pub fn new(
        name: String,
        arguments: String,
        settings: String,
        listener: Listener,
    ) -> napi::Result<Self> {
        let (cancel, replies) = (Cancel::default(), Arc::default());
        let (go_aheads, awaited) = channel();
        let call = Self { cancel: cancel.clone(), replies, go_aheads };
        let replies = Arc::downgrade(&call.replies);
        std::thread::Builder::new().stack_size(acm_engine::STACK_BYTES).spawn(move || {
            let host = JavaScript { listener, replies, go_aheads: Mutex::new(awaited) };
            let call = |settings: Settings| {
                acm_engine::call(
                    &name,
                    parse(&arguments)?,
                    Caller { settings: &settings, cancel: &cancel, host: &host },
                )
            };
            host.tell(outcome(parse(&settings).and_then(call)));
        })?;
        Ok(call)
    }

    /// Answers a `run`.
    #[napi]
    pub fn resume(&self, serial: u32, ended: String) {
        let replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        replies.get(serial as usize).map(|reply| reply.send(ended));
    }

    /// Answers a `paused`, with the next call's time or `null`.
    #[napi]
    pub fn go_on(&self, timeout_ms: String) {
        self.go_aheads.send(Some(GoAhead { timeout_ms: parse(&timeout_ms).ok().flatten() })).ok();
    }

    /// A tool that runs tests then answers with what it has.
    #[napi]
    pub fn interrupt(&self) {
        self.cancel.interrupt();
    }

    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
        self.go_aheads.send(None).ok();
    }
}
