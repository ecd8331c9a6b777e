//! A request, and its JSON form.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::prepared::{Prepared, Work};
use super::response::{Body, Response, Usage};
use super::run::{CodeSource, Shared};
use crate::compile;
use crate::data::{Document, Val, Value, Variables, json_reader};
use crate::error::{Error, Quoted, Result, error, fail};
use crate::limits::{Cancel, DATA_NESTING, Limits, VERBATIM_NAMES, how_to_raise};
use crate::meter::Meter;
use crate::options::{Options, Policy};
use crate::template::{Compiled, Source};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Code,
    Text,
    Messages,
    Texts,
}

/// Something for [`Engine::respond`](crate::Engine::respond) to do.
///
/// Build one here, or read one with [`Engine::read_request`](crate::Engine::read_request). A malformed one is
/// answered with a `RequestError`.
///
/// ```
/// use hognose::{Engine, Request, Value};
///
/// let messages = Value::from_json(r#"[{"content": "{{setvar:x:1}}"}, {"role": "user", "content": "x={{getvar:x}}"}]"#)?;
/// let response = Engine::new().respond(&Request::messages(messages));
/// assert_eq!(response.messages().unwrap().to_string(), r#"[{"content":""},{"role":"user","content":"x=1"}]"#);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    work: Result<(Kind, Value)>,
    variables: Option<Variables>,
    options: Options,
    id: Option<Value>,
}

impl Request {
    fn new(work: Result<(Kind, Value)>) -> Self {
        Self { work, variables: None, options: Options::new(), id: None }
    }

    /// Runs code.
    pub fn code(code: &str) -> Self {
        Self::new(Ok((Kind::Code, code.into())))
    }

    /// Renders a text.
    pub fn text(text: &str) -> Self {
        Self::new(Ok((Kind::Text, text.into())))
    }

    /// Renders the string `content` of each object in an array, in order, over one table.
    pub fn messages(messages: Value) -> Self {
        Self::new(checked(Kind::Messages, messages))
    }

    /// Renders each text from the same table. None sees another's writes.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts = Value::build(|builder| {
            for text in texts {
                let text = builder.text(text.as_ref());
                builder.push(text);
            }
            builder.list(0)
        });
        Self::new(Ok((Kind::Texts, texts)))
    }

    /// Sets the variables, unless the request already has its own.
    pub fn variables(mut self, variables: &Variables) -> Self {
        self.variables.get_or_insert_with(|| variables.clone());
        self
    }

    /// Replaces the request's options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The `id` of a JSON request, which its response echoes.
    pub fn id(&self) -> Option<&Value> {
        self.id.as_ref()
    }

    /// Lets `cancel` end the request, and keeps its other options.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { options: self.options.cancel_on(cancel), ..self }
    }

    pub(super) fn from_json(json: &str, limits: &Limits) -> Self {
        if json.len() > limits.request_bytes {
            let (limit, raise) = (limits.request_bytes, how_to_raise("request_bytes"));
            return error!(Request, "the request is longer than the limit of {limit} bytes; {raise}").into();
        }
        // The request and the table are each a level above the data.
        let json_reader::Reading { value, problem } = json_reader::read(json, DATA_NESTING + 2);
        let mut request = problem.map_or_else(|| Self::from_fields(&value), Err).unwrap_or_else(Self::from);
        request.id = value.get("id");
        request
    }

    fn from_fields(request: &Value) -> Result<Self> {
        let (mut work, mut variables, mut options) = (None, None, Options::new());
        for (name, value) in fields(&request.document, request.root, "a request")? {
            let kind = match name {
                "code" => Kind::Code,
                "text" => Kind::Text,
                "messages" => Kind::Messages,
                "texts" => Kind::Texts,
                "variables" if value != Val::None => {
                    variables = Some(request.part(value).try_into()?);
                    continue;
                }
                "variables" | "id" => continue,
                _ => {
                    options = with_option(options, name, &request.document, value)?;
                    continue;
                }
            };
            if let Some((first, _)) = work.replace((name, checked(kind, request.part(value))?)) {
                fail!(
                    Request,
                    "a request holds one of 'code', 'text', 'messages' and 'texts', not both '{first}' and '{name}'"
                );
            }
        }
        let Some((_, work)) = work else {
            fail!(Request, "a request needs one of 'code', 'text', 'messages' and 'texts'")
        };
        Ok(Self { work: Ok(work), variables, options, id: None })
    }

    pub(super) fn prepare(&self, shared: &Arc<Shared>) -> Result<Prepared> {
        let ((kind, value), settings) =
            (self.work.as_ref().map_err(Error::clone)?, shared.settings.with(&self.options));
        let (document, text, meter) =
            (&*value.document, value.as_str().unwrap_or_default(), &mut Meter::new(&settings.limits));
        let items = if let Val::List(id) = value.root { document.list(id) } else { &[] }.iter();
        let mut template = |text| Compiled::new(text, &shared.library.hosts, meter);
        let work = match kind {
            Kind::Code => Work::Code(compile::paid(text, meter)?),
            Kind::Text => Work::Text(template(text)?),
            Kind::Texts => Work::Texts(items.map(|&text| template(document.key(text))).collect::<Result<_>>()?),
            Kind::Messages => Work::Messages(
                items.filter_map(|&message| content(document, message)).map(template).collect::<Result<_>>()?,
            ),
        };
        let variables = self.variables.as_ref().unwrap_or(&shared.no_variables).clone();
        let settings = if let Cow::Owned(own) = settings { Some(own) } else { None };
        Ok(Prepared { shared: Arc::clone(shared), settings, variables, work })
    }

    pub(super) fn answer(&self, shared: &Shared) -> Response {
        let (variables, options) = (self.variables.as_ref().unwrap_or(&shared.no_variables), &self.options);
        let response = match &self.work {
            Err(error) => Response::new(Body::Rejected, variables, Some(error.clone()), Vec::new(), Usage::default()),
            Ok((kind, value)) => {
                let (document, text) = (&*value.document, value.as_str().unwrap_or_default());
                let items = if let Val::List(id) = value.root { document.list(id) } else { &[] }.iter();
                match kind {
                    Kind::Code => shared.respond_to_code(CodeSource::Text(text), variables, options),
                    Kind::Text => shared.respond_to_text(Source::Text(text), variables, options),
                    Kind::Texts => shared.respond_to_texts(items.map(|&text| document.key(text)), variables, options),
                    Kind::Messages => shared.respond_to_messages(
                        value,
                        items.map(|&message| content(document, message)),
                        variables,
                        options,
                    ),
                }
            }
        };
        response.with_id(self.id.clone())
    }
}

/// A request that is answered with this error, for a front end that could not read one.
impl From<Error> for Request {
    fn from(error: Error) -> Self {
        Self::new(Err(error))
    }
}

/// A message's content, if it is text.
pub(super) fn content(document: &Document, message: Val) -> Option<&str> {
    let Val::Dict(id) = message else { return None };
    if let Val::Str(text) = document.get(id, "content")? { Some(document.text(text)) } else { None }
}

fn is_list_of(document: &Document, value: Val, fits: fn(&Val) -> bool) -> bool {
    matches!(value, Val::List(id) if document.list(id).iter().all(fits))
}

fn is_text(value: &Val) -> bool {
    matches!(value, Val::Str(_))
}

fn checked(kind: Kind, value: Value) -> Result<(Kind, Value)> {
    let (document, root) = (&*value.document, value.root);
    let (fits, rule) = match kind {
        Kind::Code => (is_text(&root), "'code' must be a string"),
        Kind::Text => (is_text(&root), "'text' must be a string"),
        Kind::Texts => (is_list_of(document, root, is_text), "'texts' must be an array of strings"),
        Kind::Messages => {
            (is_list_of(document, root, |item| matches!(item, Val::Dict(_))), "'messages' must be an array of objects")
        }
    };
    if fits { Ok((kind, value)) } else { fail!(Request, "{rule}") }
}

fn fields<'d>(
    document: &'d Document,
    object: Val,
    what: &str,
) -> Result<impl Iterator<Item = (&'d str, Val)> + use<'d>> {
    let Val::Dict(id) = object else { fail!(Request, "{what} must be an object") };
    Ok(document.dict(id).entries.iter().map(|entry| (document.key(entry.key), entry.value)))
}

fn with_option(options: Options, name: &str, document: &Document, value: Val) -> Result<Options> {
    Ok(match (name, value) {
        ("policy" | "now" | "seed" | "limits" | "verbatim", Val::None) => options,
        ("policy", _) => match policy(document, value)? {
            Some(policy) => options.policy(policy),
            None => options,
        },
        ("limits", _) => options.limits(limits(document, value)?),
        ("now", Val::Str(text)) => options.clock(document.text(text).parse()?),
        ("now", _) => fail!(Request, "'now' must be a string"),
        ("seed", Val::Int(seed)) => options.seed(seed as u64),
        // Up to 64 bits, a seed is the same as in `Options::seed`.
        ("seed", Val::Big(id)) => {
            options.seed(document.big(id).iter_u64_digits().rfold(0, |seed, word| seed.rotate_left(7) ^ word))
        }
        ("seed", _) => fail!(Request, "'seed' must be an integer"),
        ("verbatim", Val::List(id)) if document.list(id).len() > VERBATIM_NAMES => {
            fail!(Request, "'verbatim' holds more than {VERBATIM_NAMES} names, which is a fixed limit")
        }
        ("verbatim", Val::List(id)) if is_list_of(document, value, is_text) => {
            document.list(id).iter().fold(options, |options, &path| options.verbatim(document.key(path)))
        }
        ("verbatim", _) => fail!(Request, "'verbatim' must be an array of strings"),
        _ => fail!(Request, "unknown field {}", Quoted(name)),
    })
}

fn policy(document: &Document, object: Val) -> Result<Option<Policy>> {
    let (mut is_empty, mut token) = (None, None);
    for (name, value) in fields(document, object, "'policy'")? {
        match (name, value) {
            ("undefined_get" | "error_token", Val::None) => {}
            ("undefined_get", _) if document.key(value).eq_ignore_ascii_case("error") => is_empty = Some(false),
            ("undefined_get", _) if document.key(value).eq_ignore_ascii_case("empty") => is_empty = Some(true),
            ("undefined_get", _) => fail!(Request, "'policy.undefined_get' must be \"error\" or \"empty\""),
            ("error_token", Val::Str(text)) => token = Some(Policy::token(document.text(text))),
            ("error_token", _) => fail!(Request, "'policy.error_token' must be a string"),
            _ => fail!(Request, "unknown field {} in 'policy'", Quoted(name)),
        }
    }
    Ok(if is_empty == Some(true) { Some(Policy::empty()) } else { token.or(is_empty.map(|_| Policy::default())) })
}

fn limits(document: &Document, object: Val) -> Result<Limits> {
    let mut limits = Limits::HIGHEST;
    for (name, value) in fields(document, object, "'limits'")? {
        let amount = match value {
            Val::Int(amount) => u64::try_from(amount).ok(),
            Val::Big(id) => Some(u64::MAX).filter(|_| document.big(id).sign() == num_bigint::Sign::Plus),
            Val::None => Some(u64::MAX),
            _ => None,
        };
        let amount = amount.ok_or_else(|| error!(Request, "'limits.{name}' must be an integer that is not negative"));
        match name {
            "instructions" => limits.instructions = amount?,
            "memory_bytes" => limits.memory_bytes = amount?.try_into().unwrap_or(usize::MAX),
            "timeout_ms" => limits.timeout = Duration::from_millis(amount?),
            _ => fail!(Request, "unknown field {} in 'limits'", Quoted(name)),
        }
    }
    Ok(limits)
}
