//! A request's JSON form.

use std::time::Duration;

use super::chat_reading::{self, PROMPT_FIELDS};
use super::request::Request;
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::base::limits::{DATA_NESTING, Door, Limit, Limits, VERBATIM_ROLES};
use crate::data::{Document, Val, Value, json_reader};
use crate::engine::exec::Task;
use crate::runtime::options::{Options, Policy};

pub(super) fn from_json(json: &str, limits: &Limits) -> Request {
    if json.len() > limits.request_bytes {
        let (limit, raise) = (limits.request_bytes, limits.how_to_raise(Limit::RequestBytes));
        return error!(Request, "the request is longer than the limit of {limit} bytes; {raise}").into();
    }
    // The request and the table are each a level above the data.
    let json_reader::Reading { value, problem } = json_reader::read(json, DATA_NESTING + 2);
    from_value(&value, problem)
}

impl Request {
    /// A request in its JSON shape, from a value. A malformed one is answered with a `RequestError`.
    pub fn from_value(request: &Value) -> Self {
        from_value(request, None)
    }
}

/// `problem` is what was wrong with its JSON.
fn from_value(value: &Value, problem: Option<Error>) -> Request {
    problem.map_or_else(|| read_fields(value), Err).unwrap_or_else(|error| {
        let mut rejected = Request::from(error);
        rejected.id = value.get("id");
        rejected
    })
}

fn read_fields(json: &Value) -> Result<Request> {
    let (mut task, mut variables, mut options, mut id) = (None, None, Options::new(), None);
    let (mut asks_for_usage, mut asks_for_value, mut prompt_field) = (false, false, None);
    for (name, value) in fields(&json.document, json.root, "a request")? {
        match (name, value) {
            ("variables" | "globals", Val::None) => {}
            ("variables", _) => variables = Some(json.part(value).try_into()?),
            ("globals", _) => {
                let globals =
                    json.part(value).try_into().map_err(|_| error!(Request, "'globals' must be an object"))?;
                options = options.globals(&globals);
            }
            ("usage", Val::True | Val::False | Val::None) => asks_for_usage = value == Val::True,
            ("value", Val::True | Val::False | Val::None) => asks_for_value = value == Val::True,
            ("usage" | "value", _) => fail!(Request, "'{name}' must be true or false"),
            ("id", _) => id = Some(json.part(value)),
            _ => match Task::from_field(name, json, value)? {
                Some(found) => {
                    if let Some((first, _)) = task.replace((name, found)) {
                        fail!(Request, "a request holds one of {}, not both '{first}' and '{name}'", Task::FIELDS);
                    }
                }
                None if PROMPT_FIELDS.contains(&name) => prompt_field = Some(name),
                None => options = with_option(options, name, &json.document, value)?,
            },
        }
    }
    let Some((_, mut task)) = task else { fail!(Request, "a request needs one of {}", Task::FIELDS) };
    match &mut task {
        Task::JsonCode { gives_value, .. } => *gives_value = asks_for_value,
        _ if asks_for_value => fail!(Request, "'value' goes only with 'code'"),
        _ => {}
    }
    let is_prompt = matches!(task, Task::Preset(_));
    let mut request = Request::new(Ok(task));
    (request.variables, request.options, request.id, request.asks_for_usage) = (variables, options, id, asks_for_usage);
    match prompt_field {
        _ if is_prompt => chat_reading::with_chat(request, json),
        Some(name) => fail!(Request, "unknown field '{name}', which goes only with 'preset'"),
        None => Ok(request),
    }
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
        ("policy" | "now" | "seed" | "limits" | "verbatim_roles" | "dialect", Val::None) => options,
        ("policy", _) => match policy(document, value)? {
            Some(policy) => options.policy(policy),
            None => options,
        },
        ("limits", _) => options.limits(limits(document, value)?),
        ("dialect", Val::Str(text)) => options.dialect(document.text(text).parse()?),
        ("dialect", _) => fail!(Request, "'dialect' must be a string"),
        ("now", Val::Str(text)) => options.clock(document.text(text).parse()?),
        ("now", _) => fail!(Request, "'now' must be a string"),
        ("seed", Val::Int(seed)) => options.seed(seed as u64),
        // Up to 64 bits, a seed is the same as in `Options::seed`.
        ("seed", Val::Big(id)) => {
            options.seed(document.big(id).iter_u64_digits().rfold(0, |seed, word| seed.rotate_left(7) ^ word))
        }
        ("seed", _) => fail!(Request, "'seed' must be an integer"),
        ("verbatim_roles", _) => names(name, document, value)?.fold(options, Options::verbatim_role),
        _ => fail!(Request, "unknown field {}", Quoted(name)),
    })
}

fn names<'d>(field: &str, document: &'d Document, list: Val) -> Result<impl Iterator<Item = &'d str> + use<'d>> {
    match list {
        Val::List(id) if document.list(id).len() > VERBATIM_ROLES => {
            fail!(Request, "'{field}' holds more than {VERBATIM_ROLES} names, which is a fixed limit")
        }
        Val::List(id) if document.is_list_of(list, |item| matches!(item, Val::Str(_))) => {
            Ok(document.list(id).iter().map(|&name| document.key(name)))
        }
        _ => fail!(Request, "'{field}' must be an array of strings"),
    }
}

fn policy(document: &Document, object: Val) -> Result<Option<Policy>> {
    let (mut mode, mut token) = (None, None);
    for (name, value) in fields(document, object, "'policy'")? {
        match (name, value) {
            ("undefined_get" | "error_token", Val::None) => {}
            ("undefined_get", _) => {
                let is_named = |mode: &&str| document.key(value).eq_ignore_ascii_case(mode);
                mode = ["error", "empty", "raise"].into_iter().find(is_named);
                if mode.is_none() {
                    fail!(Request, "'policy.undefined_get' must be \"error\", \"empty\" or \"raise\"");
                }
            }
            ("error_token", Val::Str(text)) => token = Some(Policy::token(document.text(text))),
            ("error_token", _) => fail!(Request, "'policy.error_token' must be a string"),
            _ => fail!(Request, "unknown field {} in 'policy'", Quoted(name)),
        }
    }
    Ok(match mode {
        Some("empty") => Some(Policy::empty()),
        Some("raise") => Some(Policy::raise()),
        _ => token.or(mode.map(|_| Policy::default())),
    })
}

fn limits(document: &Document, object: Val) -> Result<Limits> {
    let mut limits = Limits::HIGHEST.set_at(Door::Request);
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
