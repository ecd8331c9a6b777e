//! The JSON of a request that is not served.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hognose::Value;

/// It is sent as `{error_code, message}` and any further fields.
pub struct Refusal {
    status: StatusCode,
    /// Without the closing brace.
    json: String,
}

pub fn json(status: StatusCode, body: impl Into<axum::body::Body>) -> Response {
    (status, [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body.into()).into_response()
}

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: &str) -> Self {
        Self { status, json: format!(r#"{{"error_code":"{code}","message":{}"#, Value::from(message)) }
    }

    pub fn with(self, field: &str, json: impl std::fmt::Display) -> Self {
        Self { json: format!(r#"{},"{field}":{json}"#, self.json), ..self }
    }

    pub fn missing(field: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "MISSING_REQUIRED", &format!("the request needs '{field}'"))
            .with("missing", format_args!(r#"["{field}"]"#))
    }

    /// It also has the `error` that any other front end would answer.
    pub fn malformed(code: &str, message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message).with("error", Value::from(format!("RequestError: {message}")))
    }

    pub fn overloaded(why: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "OVERLOADED", &format!("the server is overloaded: {why}"))
    }
}

impl From<hognose::Error> for Refusal {
    fn from(error: hognose::Error) -> Self {
        Self::malformed("INVALID_REQUEST", error.message())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json(self.status, self.json + "}");
        response.headers_mut().extend(match self.status {
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            _ => None,
        });
        response
    }
}
