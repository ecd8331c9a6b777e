//! The routes, and what every request passes on its way to one.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use hognose::gateway::Registry;
use hognose::{Cancel, ErrorKind, Value};

use super::connections::Local;
use super::lanes::{Engines, IN_PLACE};
use super::refusal::{Refusal, json};
use super::transfer::Held;
use super::{Service, playground};

type Shared = State<Arc<Service>>;

const BASE: &str = "/api/modules/smarttavern";
/// Each of SmartTavern's routes that runs a request, and the field that it needs.
const WORK: [(&str, &str); 4] = [
    ("python_sandbox/eval", "code"),
    ("macro/process", "messages"),
    ("macro/process_text", "text"),
    ("macro/process_text_batch", "texts"),
];
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

fn asset(kind: &'static str, text: &'static str) -> MethodRouter<Arc<Service>> {
    get(async move || ([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, PAGE_POLICY)], text))
}

pub fn router(service: Arc<Service>) -> Router {
    let route = |router: Router<_>, (path, field)| {
        router
            .route(&format!("{BASE}/{path}"), post(move |service, body| work(service, Route::SmartTavern(field), body)))
    };
    let no_route =
        async || Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", "there is no such route; /openapi.json lists them");
    let no_method = async || {
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "METHOD_NOT_ALLOWED", "the route does not take this method")
    };
    let page = playground::FILES
        .into_iter()
        .fold(Router::new(), |router, (path, kind, text)| router.route(path, asset(kind, text)));
    WORK.into_iter()
        .fold(page, route)
        .route(&format!("{BASE}/macro/register"), post(register))
        .route(&format!("{BASE}/macro/list"), get(list).post(list))
        .route(&format!("{BASE}/macro/clear"), post(clear))
        .route("/api/run", post(|service, body| work(service, Route::Run, body)))
        .route("/api/prompt", post(|service, body| work(service, Route::Prompt, body)))
        .route("/api/health", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", asset("application/json", include_str!("openapi.json")))
        .route("/api/playground", post(play))
        .method_not_allowed_fallback(no_method)
        .fallback(no_route)
        .layer(from_fn_with_state(Arc::clone(&service), gate))
        .with_state(service)
}

async fn gate(State(service): Shared, request: Request, next: Next) -> Response {
    let (started, matched) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let source = request
        .extensions()
        .get()
        .map_or(Ok(()), |&Local(local)| service.access.check_source(request.headers(), local));
    let origin = request.headers().get(header::ORIGIN).filter(|_| source.is_ok()).cloned();
    // These hold nothing of anyone's, so they need no token.
    let is_open = route == "/api/health" || playground::FILES.iter().any(|(path, ..)| *path == route);
    let token = if is_open { Ok(()) } else { service.access.check_token(request.headers()) };
    let mut response = match (source, token) {
        (Ok(()), _) if request.method() == Method::OPTIONS && origin.is_some() => {
            (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type")])
                .into_response()
        }
        (Err(refusal), _) | (_, Err(refusal)) => refusal.into_response(),
        _ => next.run(request).await,
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    service.metrics.record(route, response.status().as_u16(), started.elapsed());
    response
}

fn object(text: &str) -> Result<Value, Refusal> {
    let value = Value::from_json(text).map_err(|error| Refusal::malformed("INVALID_JSON", error.message()))?;
    if value.entries().is_some() {
        Ok(value)
    } else {
        Err(Refusal::malformed("INVALID_REQUEST", "a request must be an object"))
    }
}

/// A route that runs a request.
#[derive(Clone, Copy)]
enum Route {
    Run,
    Prompt,
    /// With the field that it needs.
    SmartTavern(&'static str),
}

fn answer(engines: &Engines, route: Route, body: &Held, cancel: &Cancel) -> Result<hognose::Response, Refusal> {
    let (engine, field) = match route {
        Route::Run => (&engines.general, None),
        Route::Prompt => (&engines.general, Some("preset")),
        Route::SmartTavern(field) => (&engines.smarttavern, Some(field)),
    };
    let text = body.text()?;
    let request = engine.read_request(&text);
    if request.kind().is_some_and(|kind| field.is_none_or(|field| field == kind)) {
        return Ok(engine.respond(&request.cancel_on(cancel)));
    }
    let given = object(&text)?;
    let refusal = match (field, request.error()) {
        (Some(field), Some(error)) if given.get(field).is_some() => error.clone().into(),
        (None, Some(error)) => error.clone().into(),
        (field, _) => Refusal::missing(field.unwrap_or_default()),
    };
    Err(match request.id() {
        Some(id) => refusal.with("id", id),
        None => refusal,
    })
}

async fn work(State(service): Shared, route: Route, body: Body) -> Result<Response, Refusal> {
    let body = service.transfers.receive(body).await?;
    let engines = service.lanes.engines();
    let failure = |response: &hognose::Response| response.error().map(hognose::Error::kind);
    let quick = body.is_small().then(|| answer(&engines, route, &body, &IN_PLACE)).transpose()?;
    let written = move |response: hognose::Response| (failure(&response), response.to_json());
    let (failure, json) = match quick.filter(|response| failure(response) != Some(ErrorKind::Cancelled)) {
        Some(response) => written(response),
        None => service.lanes.slowly(move |cancel| answer(&engines, route, &body, cancel).map(written)).await?,
    };
    failure.into_iter().for_each(|kind| service.metrics.record_failure(kind));
    service.transfers.send(json)
}

async fn play(State(service): Shared, body: Body) -> Result<Response, Refusal> {
    let (body, engines) = (service.transfers.receive(body).await?, service.lanes.engines());
    let run =
        move |cancel: &Cancel| Ok(playground::answer(&engines.playground, object(&body.text()?)?, cancel).to_string());
    service.transfers.send(service.lanes.slowly(run).await?)
}

async fn register(State(service): Shared, body: Body) -> Result<Response, Refusal> {
    let (body, shared) = (service.transfers.receive(body).await?, Arc::clone(&service));
    let add = move |_: &Cancel| {
        let macros = object(&body.text()?)?.get("macros").ok_or_else(|| Refusal::missing("macros"))?;
        Ok(shared.lanes.change(|registry| registry.register(&macros))?)
    };
    Ok(json(StatusCode::OK, format!(r#"{{"success":true,"count":{}}}"#, service.lanes.slowly(add).await?)))
}

async fn list(State(service): Shared, body: Body) -> Result<Response, Refusal> {
    service.transfers.receive(body).await?;
    let item = |(name, handler): (&str, &str)| format!("{}:{}", Value::from(name), Value::from(handler));
    let items: Vec<_> = service.lanes.engines().registry.items().map(item).collect();
    service.transfers.send(format!(r#"{{"success":true,"items":{{{}}}}}"#, items.join(",")))
}

async fn clear(State(service): Shared, body: Body) -> Result<Response, Refusal> {
    service.transfers.receive(body).await?;
    service.lanes.change(|registry| *registry = Registry::new());
    Ok(json(StatusCode::OK, r#"{"success":true}"#))
}

async fn health() -> Response {
    let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, false);
    json(StatusCode::OK, format!(r#"{{"status":"healthy","timestamp":"{now}"}}"#))
}

async fn metrics(State(service): Shared) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], service.metrics.text())
}
