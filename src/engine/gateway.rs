//! Macros that are answered by handlers behind one address, or behind one function of the host's.
//!
//! ```
//! use hognose::gateway::{Gateway, Registry};
//! use hognose::{Engine, Value};
//!
//! let mut registry = Registry::new();
//! registry.register(&Value::from_json(r#"[{"name": " Weather ", "handler_api": "plugins:sky/now"}]"#)?)?;
//! assert!(registry.items().eq([("weather", "plugins:sky/now")]));
//! let engine = registry.install(Engine::builder(), Some(&Gateway::new("http://127.0.0.1:8051")?)).build();
//! # Ok::<(), hognose::Error>(())
//! ```

use std::fmt::{self, Write};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::http::Uri;

use crate::base::error::{Quoted, Result, error, fail};
use crate::data::sink::{Json, Sink, built};
use crate::{EngineBuilder, MacroCall, Policy, Value, Variables};

const AREAS: [&str; 3] = ["modules", "workflow", "plugins"];
const MOST_MACROS: usize = 10_000;
const LONGEST: usize = 1024;
/// How often a cancel is looked for.
const TICK: Duration = Duration::from_millis(20);

/// The one way by which handlers are called. Over HTTP, no proxy is used, and no redirect is followed.
#[derive(Clone)]
pub struct Gateway(Way);

#[derive(Clone)]
enum Way {
    Http(Address),
    Function(Arc<Function>),
}

type Function = dyn Fn(&str, &Value, Option<&str>) -> Result<Value> + Send + Sync;

#[derive(Clone)]
struct Address {
    base: String,
    agent: Agent,
}

impl Gateway {
    /// A gateway at `http://host:port`, perhaps with a path that comes before `/api/`.
    ///
    /// # Errors
    /// A `RequestError`, if it is not such an address.
    pub fn new(address: &str) -> Result<Self> {
        let base = if address.contains("://") { address.into() } else { format!("http://{address}") };
        let is_plain = |uri: Uri| uri.scheme_str() == Some("http") && uri.host().is_some_and(|host| !host.is_empty());
        if !base.parse().is_ok_and(is_plain) || base.contains(['?', '#']) {
            fail!(
                Request,
                "a gateway is an address such as http://127.0.0.1:8051, without TLS, not {}",
                Quoted(address)
            );
        }
        // A pooled connection may have been closed, and a handler must not be called twice.
        let settings = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
        let agent = settings.http_status_as_error(false).build().into();
        Ok(Self(Way::Http(Address { base: base.trim_end_matches('/').into(), agent })))
    }

    /// A gateway that is a function, and runs on the request's own thread. It gets the handler's path, the payload, and
    /// the namespace that came before the path's `:`, if one did. It cannot be interrupted, but its time counts.
    pub fn function(call: impl Fn(&str, &Value, Option<&str>) -> Result<Value> + Send + Sync + 'static) -> Self {
        Self(Way::Function(Arc::new(call)))
    }

    fn call(&self, handler: &str, call: &mut MacroCall<'_>) -> Result<String> {
        let variables = call.variables()?;
        let answer = match &self.0 {
            Way::Http(address) => {
                let mut body = String::new();
                write_payload(&mut Json::new(&mut body), call, &variables);
                address.ask(handler, body, call)?
            }
            Way::Function(function) => {
                let (namespace, path) = split(handler);
                function(path, &built(|out| write_payload(out, call, &variables)), namespace)?
            }
        };
        apply(&answer, call)
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = if let Way::Http(address) = &self.0 { &address.base } else { "a function" };
        f.debug_tuple("Gateway").field(&way).finish()
    }
}

impl Address {
    /// The exchange has a thread of its own, so that a cancel need not wait for it. That thread ends by the deadline.
    fn ask(&self, handler: &str, body: String, call: &mut MacroCall<'_>) -> Result<Value> {
        let failed = |cause: &dyn std::fmt::Display| error!(Host, "the handler {} failed: {cause}", Quoted(handler));
        let (gateway, routes) = (self.clone(), routes(handler).unwrap_or_default());
        let deadline = Instant::now() + call.time_left().min(Duration::from_secs(86_400)) + TICK;
        let (limit, (report, answered)) =
            (call.limits().request_bytes.min(call.limits().memory_bytes), mpsc::channel());
        let exchange = move || drop(report.send(gateway.post(&routes, &body, deadline, limit)));
        std::thread::Builder::new().spawn(exchange).map_err(|cause| failed(&cause))?;
        loop {
            match answered.recv_timeout(TICK) {
                Ok(answer) => return answer.map_err(|cause| failed(&cause)),
                Err(mpsc::RecvTimeoutError::Timeout) => call.check_time()?,
                Err(cause) => return Err(failed(&cause)),
            }
        }
    }

    fn post(
        &self,
        routes: &[String],
        body: &str,
        deadline: Instant,
        limit: usize,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        for route in routes {
            let request = self.agent.post(format!("{}{route}", self.base)).content_type("application/json");
            let time = deadline.saturating_duration_since(Instant::now());
            let mut response = request.config().timeout_global(Some(time)).build().send(body)?;
            match response.status().as_u16() {
                404 => continue,
                200..300 => {}
                status => return Err(format!("it answered with status {status}").into()),
            }
            let text = response.body_mut().with_config().limit(limit as u64).read_to_string()?;
            return Value::from_json(&text).map_err(|error| error.message().into());
        }
        Err("the gateway has no such route".into())
    }
}

fn write_payload(out: &mut impl Sink, call: &MacroCall<'_>, variables: &Variables) {
    let (policy, default) = (call.policy(), Policy::default());
    let (mode, policy) = match policy.as_token() {
        "" => ("empty", &default),
        _ if policy.raises() => ("raise", policy),
        _ => ("error", policy),
    };
    out.object(|out| {
        out.field("name").text(call.name());
        out.field("params").text(call.parameters());
        out.field("variables").value(variables.document(), variables.as_value().root);
        out.field("policy").object(|out| {
            out.field("undefined_get").text(mode);
            out.field("error_token").text(policy.as_token());
        });
    });
}

/// Takes a handler's variables, and gives what it prints.
fn apply(answer: &Value, call: &mut MacroCall<'_>) -> Result<String> {
    if let Some(variables) = answer.get("variables").and_then(|table| Variables::try_from(table).ok()) {
        call.set_variables(&variables)?;
    }
    let text =
        if answer.entries().is_some() { answer.get("text") } else { answer.items().is_none().then(|| answer.clone()) };
    let Some(text) = text else { fail!(Host, "the handler's answer has no 'text'") };
    match text.as_str() {
        Some(text) => Ok(text.into()),
        None => crate::eval("vars['text']", &Variables::new().with("text", text)?),
    }
}

/// The area that a handler names, and its path.
fn split(handler: &str) -> (Option<&str>, &str) {
    let prefixed = handler.split_once(':').filter(|(area, _)| AREAS.contains(area));
    (prefixed.map(|(area, _)| area), prefixed.map_or(handler, |(_, path)| path).trim().trim_matches('/'))
}

/// The paths to try in turn, or `None` if the handler is not a slash path.
fn routes(handler: &str) -> Option<Vec<String>> {
    let (named, path) = split(handler);
    if path.is_empty() || handler.len() > LONGEST || path.contains(['.', '\\']) {
        return None;
    }
    // All else is escaped, so that no handler can leave its area by `%2e`, or add a query.
    let escaped = path.bytes().fold(String::new(), |mut out, byte| {
        let is_plain = byte.is_ascii_alphanumeric() || b"/_-".contains(&byte);
        let _ = if is_plain { out.write_char(byte.into()) } else { write!(out, "%{byte:02X}") };
        out
    });
    let areas = AREAS.iter().filter(|&&area| named.is_none_or(|named| named == area));
    Some(areas.map(|area| format!("/api/{area}/{escaped}")).collect())
}

/// Macros' names, each with the path of its handler.
#[derive(Clone, Debug, Default)]
pub struct Registry(Vec<(String, String)>);

impl Registry {
    /// A registry with no macros.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a list of `{name, handler_api}`, and gives how many were submitted.
    ///
    /// Names are stripped and lowercased. A `handler_api` is a slash path without dots or backslashes, perhaps after
    /// `modules:`, `workflow:` or `plugins:`. An entry without a usable name and path is skipped.
    ///
    /// # Errors
    /// A `RequestError`, if it is not a list, or there would be more than 10,000 macros. Nothing is then added.
    pub fn register(&mut self, macros: &Value) -> Result<usize> {
        let Some(entries) = macros.items() else {
            fail!(Request, "'macros' must be an array of {{name, handler_api}}")
        };
        let (count, mut all) = (entries.len(), self.0.clone());
        if count > MOST_MACROS {
            fail!(Request, "at most {MOST_MACROS} macros can be registered, which is a fixed limit");
        }
        for entry in entries {
            let text = |key| entry.get(key).as_ref().and_then(Value::as_str).unwrap_or_default().trim().to_owned();
            let (name, handler) = (text("name").to_lowercase(), text("handler_api"));
            match all.iter().position(|(known, _)| *known == name) {
                _ if name.is_empty() || name.len() > LONGEST || routes(&handler).is_none() => {}
                Some(at) => all[at].1 = handler,
                None if all.len() < MOST_MACROS => all.push((name, handler)),
                None => fail!(Request, "at most {MOST_MACROS} macros can be registered, which is a fixed limit"),
            }
        }
        self.0 = all;
        Ok(count)
    }

    /// Each name and its handler, in the order in which they were first registered.
    pub fn items(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, handler)| (&**name, &**handler))
    }

    /// Registers them all as an engine's macros. Without a gateway, each prints nothing and adds a diagnostic.
    pub fn install(&self, builder: EngineBuilder, gateway: Option<&Gateway>) -> EngineBuilder {
        self.items().fold(builder, |builder, (name, handler)| {
            let (gateway, handler) = (gateway.cloned(), handler.to_owned());
            builder.host_macro(name, move |call| match &gateway {
                Some(gateway) => gateway.call(&handler, call),
                None => fail!(Host, "no gateway is set, so the handler {} was not called", Quoted(&handler)),
            })
        })
    }
}
