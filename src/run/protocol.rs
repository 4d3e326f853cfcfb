//! JSON-RPC 2.0 with a driver, a message to a line. `docs/run.md` lists the methods.

use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::connection::Connection;
use super::{Ending, Operator, Settings};
use crate::options::{Options, Word};

const PROTOCOL: u32 = 1;
const METHOD_NOT_FOUND: i64 = -32601;

/// After so many failures in a row to reach the driver, the remaining tests are not tried.
const ATTEMPTS: usize = 3;

/// Why a request has no result.
pub(super) enum Trouble {
    /// The driver does not have the method.
    Unsupported(String),
    /// The driver answered with an error, or with something that the method does not allow.
    Refused(String),
    /// It hung, died or talked nonsense, and the connection is closed.
    Lost(String),
    /// The system asked for consent, and did not get it.
    NoConsent(String),
}

impl fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsupported(method) => write!(formatter, "the driver has no method `{method}`"),
            Self::Refused(reason) | Self::Lost(reason) => formatter.write_str(reason),
            Self::NoConsent(question) => write!(formatter, "no consent was given: {question}"),
        }
    }
}

pub(super) struct Driver<'a> {
    settings: &'a Settings,
    options: &'a Options,
    pub operator: &'a mut dyn Operator,
    pub configuration: Option<String>,
    /// While a test is being shortened, nobody is asked anything.
    pub is_unattended: bool,
    /// Whether the latest request went unserved: the driver hung, died or lacks the method.
    pub has_broken_off: bool,
    connection: Option<Connection>,
    is_configured: bool,
    failed_attempts: usize,
    last_id: u64,
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.connection.take().into_iter().for_each(Connection::close);
    }
}

impl<'a> Driver<'a> {
    pub fn new(
        settings: &'a Settings,
        options: &'a Options,
        operator: &'a mut dyn Operator,
    ) -> Self {
        let (configuration, is_unattended, connection, is_configured, failed_attempts, last_id) =
            Default::default();
        Self {
            settings,
            options,
            operator,
            configuration,
            is_unattended,
            has_broken_off: false,
            connection,
            is_configured,
            failed_attempts,
            last_id,
        }
    }

    pub fn configurations(&mut self) -> Result<Vec<String>, Trouble> {
        self.connect()?;
        match self.request("configurations", json!({})) {
            Ok(names) => serde_json::from_value(names).map_err(|_| {
                Trouble::Refused("`configurations` did not give a list of names".to_owned())
            }),
            Err(Trouble::Unsupported(_)) => Ok(Vec::new()),
            Err(trouble) => Err(trouble),
        }
    }

    fn connect(&mut self) -> Result<(), Trouble> {
        if self.options.is_cancelled() {
            return Err(Trouble::Lost("not run: interrupted".to_owned()));
        }
        if self.connection.is_some() {
            return Ok(());
        }
        if self.failed_attempts >= ATTEMPTS {
            return Err(Trouble::Lost("not run: the driver cannot be reached any more".to_owned()));
        }
        self.failed_attempts += 1;
        let opened = Connection::open(&self.settings.endpoint, self.settings.timeout, self.options);
        self.connection = Some(opened.map_err(|error| {
            Trouble::Lost(format!(
                "the driver cannot be reached: {}",
                crate::diagnostic::reason(&error)
            ))
        })?);
        self.is_configured = false;
        let greeted = self.request("initialize", json!({"protocol": PROTOCOL}));
        greeted.inspect_err(|_| self.connection = None)?;
        self.failed_attempts = 0;
        Ok(())
    }

    /// Gives the test a fresh system.
    pub fn start(&mut self, id: &str, name: &str) -> Result<(), Trouble> {
        self.connect()?;
        if let Some(name) = self.configuration.clone().filter(|_| !self.is_configured) {
            self.request("configure", json!({"name": name}))?;
            self.is_configured = true;
        }
        self.request("start", json!({"test": id, "name": name})).map(drop)
    }

    pub fn stop(&mut self) -> Result<(), Trouble> {
        if self.connection.is_some() { self.request("stop", json!({})).map(drop) } else { Ok(()) }
    }

    /// The verdict stands whether or not the driver takes it.
    pub fn send_verdict(&mut self, id: &str, ending: &Ending) {
        _ = self.request(
            "verdict",
            json!({"test": id, "outcome": ending.outcome.word(), "message": ending.message}),
        );
    }

    pub fn request(&mut self, method: &str, parameters: Json) -> Result<Json, Trouble> {
        self.slow_request(method, parameters, Duration::ZERO)
    }

    /// A request that is meant to take `duration`.
    pub fn slow_request(
        &mut self,
        method: &str,
        parameters: Json,
        duration: Duration,
    ) -> Result<Json, Trouble> {
        let mut connection =
            self.connection.take().ok_or_else(|| Trouble::Lost("the driver is gone".to_owned()))?;
        self.last_id += 1;
        connection.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters}),
        );
        let answer =
            self.answer(&mut connection, method, self.settings.timeout.saturating_add(duration));
        self.connection = Some(connection).filter(|_| !matches!(answer, Err(Trouble::Lost(_))));
        self.has_broken_off = matches!(answer, Err(Trouble::Lost(_) | Trouble::Unsupported(_)));
        answer
    }

    /// Serves the driver's own messages until it answers. Only the operator's time is not counted,
    /// so a driver that keeps reporting progress still runs out of it.
    fn answer(
        &mut self,
        connection: &mut Connection,
        method: &str,
        mut allowed: Duration,
    ) -> Result<Json, Trouble> {
        const POLL: Duration = Duration::from_millis(50);
        let lost = |what: &str| Trouble::Lost(format!("the driver {what}"));
        let world = &self.options.world;
        let (start, mut refusal) = (world.now(), None);
        loop {
            if self.options.is_cancelled() {
                return Err(Trouble::Lost("interrupted".to_owned()));
            }
            if world.now() - start > allowed {
                return Err(lost(&format!("did not answer `{method}` in time")));
            }
            let line = match connection.receive(POLL) {
                Ok(Some(line)) if !line.trim_ascii().is_empty() => line,
                Ok(_) => continue,
                Err(error) if error.kind() == ErrorKind::Other => {
                    return Err(lost(&format!("failed: {error}")));
                }
                Err(_) => return Err(lost(&format!("ended before it answered `{method}`"))),
            };
            let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&line);
            if is_damaged {
                return Err(lost(&format!("answered `{method}` with bytes that are not UTF-8")));
            }
            let nonsense = || {
                lost(&format!(
                    "answered `{method}` with {:.200}",
                    crate::syntax::spell_string(text.trim())
                ))
            };
            let mut message: Json = serde_json::from_str(&text).map_err(|_| nonsense())?;
            let said = message["params"]["text"].as_str();
            match (message["method"].as_str(), message.get("id")) {
                (Some("progress"), None) => self.operator.progress(said.unwrap_or_default()),
                (Some(_), None) => {}
                (Some("consent"), Some(id)) => {
                    let (question, asked) = (said.ok_or_else(nonsense)?, world.now());
                    let is_granted =
                        !self.is_unattended && self.operator.consent(question) == Some(true);
                    allowed = allowed.saturating_add(world.now() - asked);
                    refusal =
                        refusal.or((!is_granted).then(|| Trouble::NoConsent(question.to_owned())));
                    connection.send(
                        &json!({"jsonrpc": "2.0", "id": id, "result": {"granted": is_granted}}),
                    );
                }
                (Some(_), Some(id)) => {
                    let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
                    connection.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
                }
                (None, id) if id != Some(&self.last_id.into()) => return Err(nonsense()),
                (None, _) => {
                    // Some libraries send `"error": null` beside a result.
                    let error = message.get("error").filter(|error| !error.is_null()).cloned();
                    return match (refusal, error, message.get_mut("result")) {
                        (_, None, None) => Err(nonsense()),
                        (Some(refusal), ..) => Err(refusal),
                        (_, Some(error), _) if error["code"] == METHOD_NOT_FOUND => {
                            Err(Trouble::Unsupported(method.to_owned()))
                        }
                        (_, Some(error), _) => Err(Trouble::Refused(format!(
                            "the driver failed in `{method}`: {}",
                            error["message"].as_str().unwrap_or("no reason given")
                        ))),
                        (_, None, Some(result)) => Ok(result.take()),
                    };
                }
            }
        }
    }
}
