//! The engine, and the registry of macros that are answered by handlers.

use std::sync::Arc;
use std::time::Duration;

use hognose::gateway::Gateway;
use hognose::{Arguments, Card, Chat, Dialect, Door, EngineBuilder, File, Limits, Options, Policy, Request};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::callbacks::{self, Callable, callables};
use crate::compiled::{self, Program, Template};
use crate::convert::{self, Given, text};
use crate::lazy::with_table;
use crate::plan::Plan;
use crate::reader::{Converter, Reader};
use crate::respond::{self, Manner};
use crate::running::{self, OrRaise, call_back, try_detached};
use crate::session::Session;
use crate::slots::Slots;
use crate::variables::{kept_table, table};
use crate::{chat, files};

/// What a call of the host's function costs, unless the host names a price.
const PRICE: u64 = 100;

/// Compiles and runs code and templates under one configuration. Make one, and share it between threads.
///
/// Its keyword arguments:
/// - `dialect`: "standard", which is the default, "smarttavern" or "sillytavern".
/// - `undefined_get` ("error", "empty" or "raise") and `error_token`: what an undefined variable reads as, in place of
///   being a `KeyError`.
/// - `seed`, `now`, `verbatim_roles`, `globals`: as in a request.
/// - `instructions`, `memory_bytes`, `timeout_ms`, `source_bytes`, `request_bytes`: the limits.
/// - `extended`: turns on the extended whitelist.
/// - `names`: lets a plain name in code, such as `order.total` or `choices[0]`, read that variable.
/// - `functions`: name to a callable that snippets may call, or to `(callable, price)`.
/// - `macros`: name to `handler(parameters, variables)`, which gives what to print and may change that dict.
/// - `default`: `convert(object)`, which gives what an object that is not data reads as, as in `json.dumps`.
/// - `token_counter`: `count(text)`, which gives its tokens, for a prompt's budgets. Without it a tokenizer counts them.
#[pyclass(frozen, module = "hognose")]
pub struct Engine {
    pub inner: hognose::Engine,
    pub builder: EngineBuilder,
    /// The keyword arguments, for pickling.
    settings: Py<PyDict>,
    callables: Vec<Callable>,
    /// It is among the callables.
    default: Converter,
}

/// An engine's settings, as they are read.
struct Draft {
    limits: Limits,
    callables: Vec<Callable>,
    default: Converter,
}

impl Draft {
    fn callables(&mut self, given: &Bound<'_, PyAny>) -> PyResult<Vec<(String, Callable, Option<u64>)>> {
        callables(given).inspect(|all| self.callables.extend(all.iter().map(|(_, callable, _)| Arc::clone(callable))))
    }

    fn set(&mut self, builder: EngineBuilder, name: &str, value: &Bound<'_, PyAny>) -> PyResult<EngineBuilder> {
        let text = || value.extract::<String>();
        Ok(match name {
            "dialect" => builder.dialect(text()?.parse().or_raise(value.py())?),
            "now" => builder.clock(text()?.parse().or_raise(value.py())?),
            "seed" => builder.seed(compiled::seed(value)?),
            "verbatim_roles" => {
                convert::names(value)?.iter().map(String::as_str).fold(builder, EngineBuilder::verbatim_role)
            }
            "globals" => builder.globals(&*kept_table(Some(value), &self.default)?),
            "extended" => builder.extended(value.extract()?),
            "names" => builder.names(value.extract()?),
            "error_token" => builder.policy(Policy::token(&text()?)),
            "undefined_get" if ["error", "empty", "raise"].contains(&&*text()?) => builder,
            "undefined_get" => return Err(PyValueError::new_err(r#"it must be "error", "empty" or "raise""#)),
            "functions" => self.callables(value)?.into_iter().fold(builder, |builder, (name, function, price)| {
                let default = self.default.clone();
                let call = move |arguments: &Arguments<'_>| {
                    call_back(|py| callbacks::call(function.bind(py), arguments, Reader::new(0).for_code(&default)))
                };
                builder.host_function(&name, price.unwrap_or(PRICE), call)
            }),
            "macros" => self.callables(value)?.into_iter().fold(builder, |builder, (name, handler, _)| {
                let default = self.default.clone();
                builder.host_macro(&name, move |call| callbacks::expand(&handler, &default, call))
            }),
            "token_counter" | "default" if !value.is_callable() => {
                return Err(PyTypeError::new_err("it must be callable"));
            }
            "default" => builder,
            "token_counter" => {
                let count: Callable = Arc::new(value.clone().unbind());
                self.callables.push(Arc::clone(&count));
                builder.token_counter(move |text| {
                    call_back(|py| crate::finalizing::call(count.bind(py), (text,), None)?.extract())
                })
            }
            _ => self.set_limit(name, value).map(|()| builder.limits(self.limits))?,
        })
    }

    fn set_limit(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.limits = match name {
            "instructions" => self.limits.instructions(value.extract()?),
            "memory_bytes" => self.limits.memory_bytes(value.extract()?),
            "timeout_ms" => self.limits.timeout(Duration::from_millis(value.extract()?)),
            "source_bytes" => self.limits.source_bytes(value.extract()?),
            "request_bytes" => self.limits.request_bytes(value.extract()?),
            _ => return Err(PyTypeError::new_err("there is no such setting")),
        };
        Ok(())
    }
}

impl Engine {
    fn of(builder: EngineBuilder, settings: Bound<'_, PyDict>, callables: Vec<Callable>, default: Converter) -> Self {
        let inner = builder.clone().cancel_on(&running::watch()).build();
        Self { inner, builder, settings: settings.unbind(), callables, default }
    }
}

impl Engine {
    fn response_or_raise<'py>(
        &self,
        py: Python<'py>,
        request: Request,
        variables: Given,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = request.variables(&*table(variables, &self.default)?);
        let respond = || {
            let response = self.inner.respond(&request);
            response.error().map_or_else(|| Ok(response.to_value()), |error| Err(error.clone()))
        };
        convert::object(py, &running::output(py, respond)?)
    }
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(
        signature = (**settings),
        text_signature = "(*, dialect=None, undefined_get=None, error_token=None, seed=None, now=None, verbatim_roles=None, \
            globals=None, instructions=None, memory_bytes=None, timeout_ms=None, source_bytes=None, request_bytes=None, \
            extended=False, names=False, functions=None, macros=None, default=None, token_counter=None)"
    )]
    fn new(py: Python<'_>, settings: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let settings = settings.map_or_else(|| Ok(PyDict::new(py)), |given| given.copy())?;
        let default = settings
            .get_item("default")?
            .filter(|default| !default.is_none())
            .map(|default| Arc::new(default.unbind()));
        let mut draft =
            Draft { limits: Limits::new().set_at(Door::Python), callables: default.iter().cloned().collect(), default };
        let mut builder =
            convert::settings(&settings, hognose::Engine::builder().limits(draft.limits), |builder, name, value| {
                draft.set(builder, name, value)
            })?;
        match settings.get_item("undefined_get")?.map(|mode| mode.to_string()).as_deref() {
            Some("empty") => builder = builder.policy(Policy::empty()),
            Some("raise") => builder = builder.policy(Policy::raise()),
            Some("error") if settings.get_item("error_token")?.is_none_or(|token| token.is_none()) => {
                builder = builder.policy(Policy::default())
            }
            _ => {}
        }
        Ok(Self::of(builder, settings, draft.callables, draft.default))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.settings)?;
        self.callables.iter().try_for_each(|callable| visit.call(&**callable))
    }

    /// Compiles code, to run many times. Code that is refused raises `Error`.
    fn compile(this: &Bound<'_, Self>, code: &Bound<'_, PyString>) -> PyResult<Program> {
        let (engine, code) = (&this.get().inner, text(code)?);
        Ok(Program {
            compiled: try_detached(this.py(), || engine.compile(&code))?,
            engine: this.clone().into_any().unbind(),
            default: this.get().default.clone(),
            slots: Slots::new(),
        })
    }

    /// Compiles a template, to render many times. A mistake that its text alone shows raises `Error`.
    #[pyo3(signature = (text, dialect = None))]
    fn template(this: &Bound<'_, Self>, text: &Bound<'_, PyString>, dialect: Option<&str>) -> PyResult<Template> {
        let (engine, text) = (&this.get().inner, convert::text(text)?);
        let compile =
            || dialect.map_or_else(|| engine.template(&text), |name| engine.template_in(name.parse()?, &text));
        Ok(Template {
            compiled: try_detached(this.py(), compile)?,
            engine: this.clone().into_any().unbind(),
            default: this.get().default.clone(),
            slots: Slots::new(),
        })
    }

    /// Runs code once, and gives its result. A failure raises `Error`.
    #[pyo3(signature = (code, variables = None))]
    fn eval(&self, py: Python<'_>, code: &Bound<'_, PyString>, variables: Given) -> PyResult<String> {
        let code = text(code)?;
        with_table(variables, &self.default, Options::new(), |table, options| {
            running::output(py, || self.inner.eval_with(&code, table, options))
        })
    }

    /// Runs code once, and gives its result as a value. A failure raises `Error`.
    #[pyo3(signature = (code, variables = None))]
    fn value<'py>(&self, py: Python<'py>, code: &Bound<'_, PyString>, variables: Given) -> PyResult<Bound<'py, PyAny>> {
        let code = text(code)?;
        with_table(variables, &self.default, Options::new(), |table, options| {
            convert::object(py, &running::output(py, || self.inner.value_with(&code, table, options))?)
        })
    }

    /// Renders a text once, as `Template.render` does.
    #[pyo3(signature = (text, variables = None, *, strict = false))]
    fn render(&self, py: Python<'_>, text: &Bound<'_, PyString>, variables: Given, strict: bool) -> PyResult<String> {
        let text = convert::text(text)?;
        with_table(variables, &self.default, compiled::strictly(strict), |table, options| {
            running::output(py, || self.inner.render_with(&text, table, options))
        })
    }

    /// Answers a request of any kind with a dict. Every failure is a response too.
    fn handle<'py>(&self, request: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        respond::request(&self.inner, &self.default, request, Manner::default())
    }

    /// Builds the prompt that SillyTavern would send, and gives the response: `messages`, `variables`, and with
    /// `explain=True` an `explanation`. `Chat.next` takes it with the model's reply. A failure raises `Error`.
    #[pyo3(signature = (preset, chat = None, variables = None, *, explain = false))]
    fn prompt<'py>(
        &self,
        preset: &Bound<'py, files::Preset>,
        chat: Option<&chat::Chat>,
        variables: Given,
        explain: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let chat = chat.map(|chat| chat.current(preset.py())).transpose()?.unwrap_or_default();
        let request = Request::prompt(&preset.borrow().inner, &chat).options(Options::new().explain(explain));
        self.response_or_raise(preset.py(), request, variables)
    }

    /// Gives a response whose `stored_reply` is the message that SillyTavern would make of a model's reply.
    #[pyo3(signature = (preset, chat, reply, variables = None, *, reasoning = None))]
    fn reply<'py>(
        &self,
        preset: &Bound<'py, files::Preset>,
        chat: &chat::Chat,
        reply: &Bound<'py, PyString>,
        variables: Given,
        reasoning: Option<&Bound<'py, PyString>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request =
            Request::reply(&preset.borrow().inner, &chat.current(preset.py())?, chat::reply_of(reply, reasoning)?);
        self.response_or_raise(preset.py(), request, variables)
    }

    /// Gives a response whose `display` has each message as the scripts for display leave it.
    #[pyo3(signature = (preset, chat, variables = None))]
    fn display<'py>(
        &self,
        preset: &Bound<'py, files::Preset>,
        chat: &chat::Chat,
        variables: Given,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request = Request::display(&preset.borrow().inner, &chat.current(preset.py())?);
        self.response_or_raise(preset.py(), request, variables)
    }

    /// Renders the bytes of a preset, a card or a template, and gives the response. `card` is a card's bytes, and
    /// `history` a list of messages.
    #[pyo3(signature = (content, variables = None, *, card = None, user = None, history = None))]
    fn render_file<'py>(
        &self,
        py: Python<'py>,
        content: &[u8],
        variables: Given,
        card: Option<&[u8]>,
        user: Option<&str>,
        history: Given,
    ) -> PyResult<Bound<'py, PyAny>> {
        let variables = table(variables, &self.default)?;
        let request = || {
            let request = Request::file(&File::read(content)?).variables(&variables);
            let chat = card
                .map(Card::read)
                .transpose()?
                .iter()
                .fold(user.into_iter().fold(Chat::new(), Chat::user), Chat::card);
            let chat =
                history.into_iter().try_fold(chat, |chat, messages| chat.history(&Reader::new(1).read(messages)?))?;
            Ok(if card.is_some() || user.is_some() || history.is_some() { request.chat(&chat) } else { request })
        };
        let request = request().or_raise(py)?;
        respond::whole(py, || self.inner.respond(&request))
    }

    /// Finds the mistakes in a template or one of SillyTavern's files, or with `code=True` in a snippet, without running it.
    #[pyo3(signature = (source, variables = None, *, code = false))]
    fn check<'py>(
        &self,
        py: Python<'py>,
        source: &Bound<'_, PyString>,
        variables: Given,
        code: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (checker, source) = (self.inner.checker().given(&*table(variables, &self.default)?), text(source)?);
        let report =
            try_detached(
                py,
                || if code { checker.code(&source) } else { checker.file(&File::read(source.as_bytes())?) },
            )?;
        report.findings().iter().map(|finding| convert::object(py, &finding.to_value(None))).collect()
    }

    /// Starts a session, whose names last from one snippet to the next.
    #[pyo3(signature = (variables = None))]
    fn session(this: &Bound<'_, Self>, variables: Given) -> PyResult<Session> {
        let (mut session, variables) = (this.get().inner.session(), kept_table(variables, &this.get().default)?);
        try_detached(this.py(), || session.set_variables(&variables))?;
        Ok(Session {
            inner: session.into(),
            engine: this.clone().into_any().unbind(),
            default: this.get().default.clone(),
        })
    }

    /// Checks a whole JSON plan, and compiles it. A fault raises `Error`, whose `field` is its path.
    ///
    /// `tools` and `refs` map names to callables, which get keyword arguments. `methods` and `attributes` map classes to
    /// the names that a plan may use on their instances. Any other object that is not data can only be passed on.
    #[pyo3(signature = (plan, tools = None, *, methods = None, attributes = None, refs = None, max_steps = 2000))]
    fn plan(
        this: &Bound<'_, Self>,
        plan: &Bound<'_, PyAny>,
        tools: Given,
        methods: Given,
        attributes: Given,
        refs: Given,
        max_steps: u64,
    ) -> PyResult<Plan> {
        let named = |given: Given| given.map(callables).transpose().map(Option::unwrap_or_default);
        let engine = (&this.get().inner, this.clone().into_any().unbind());
        Plan::new(engine, plan, [named(tools)?, named(refs)?], [methods, attributes], max_steps)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, ())> {
        let partial = this.py().import("functools")?.getattr("partial")?;
        Ok((partial.call((this.get_type(),), Some(this.get().settings.bind(this.py())))?, ()))
    }
}

/// `Engine.handle`, in the manner of SmartTavern's functions. Those that render have its dialect, unless the engine was
/// given one, and go on past a limit.
#[pyfunction]
pub fn answer<'py>(
    engine: &Engine,
    request: &Bound<'py, PyAny>,
    shares: bool,
    renders_as_smarttavern: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = request.py();
    let has_dialect = engine.settings.bind(py).get_item(intern!(py, "dialect"))?.is_some_and(|name| !name.is_none());
    let dialect = (renders_as_smarttavern && !has_dialect).then_some(Dialect::SmartTavern);
    respond::request(
        &engine.inner,
        &engine.default,
        request,
        Manner { shares, is_partial: renders_as_smarttavern, dialect },
    )
}

/// Macros that are answered by handlers.
#[pyclass(module = "hognose._native")]
#[derive(Default)]
pub struct Registry(hognose::gateway::Registry);

#[pymethods]
impl Registry {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn register(&mut self, items: &Bound<'_, PyAny>) -> PyResult<usize> {
        Reader::new(1).read(items).and_then(|items| self.0.register(&items)).or_raise(items.py())
    }

    fn items(&self) -> Vec<(&str, &str)> {
        self.0.items().collect()
    }

    /// An engine like `base` that also has these macros.
    fn install(&self, base: &Bound<'_, Engine>, gateway: Option<&str>, call: Option<Py<PyAny>>) -> PyResult<Engine> {
        let (py, call) = (base.py(), call.map(Arc::new));
        let gateway = match &call {
            Some(call) => Some(callbacks::gateway(Arc::clone(call))),
            None => gateway.map(Gateway::new).transpose().or_raise(py)?,
        };
        let builder = self.0.install(base.get().builder.clone(), gateway.as_ref());
        // It shares the base's callables, so it keeps their owner alive.
        let callables = call.into_iter().chain([Arc::new(base.clone().into_any().unbind())]).collect();
        Ok(Engine::of(builder, base.get().settings.bind(py).clone(), callables, base.get().default.clone()))
    }
}
