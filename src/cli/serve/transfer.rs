//! Bodies in and out, under a limit for each and a budget for all.

use std::borrow::Cow;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::response::Response;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::connections::PATIENCE;
use super::refusal::{self, Refusal};

/// The budget is counted in these. A body's first is free, so large bodies never keep out small ones.
const UNIT: usize = 256 << 10;
const LEAST_BUDGET: usize = 1 << 30;

pub struct Transfers {
    limit: usize,
    units: usize,
    budget: Arc<Semaphore>,
}

/// A body, with its share of the budget.
#[derive(Default)]
pub struct Held {
    bytes: Vec<u8>,
    permits: Vec<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Held {
    pub fn is_small(&self) -> bool {
        self.permits.is_empty()
    }

    /// An empty body reads as an empty object.
    pub fn text(&self) -> Result<Cow<'_, str>, Refusal> {
        match str::from_utf8(&self.bytes) {
            Ok(text) if text.trim_start().is_empty() => Ok("{}".into()),
            Ok(text) if !self.bytes.iter().take(2).any(|&byte| byte == 0) => Ok(text.into()),
            _ => hognose::decode(&self.bytes)
                .map(Cow::from)
                .map_err(|error| Refusal::malformed("INVALID_JSON", error.message())),
        }
    }
}

async fn next(body: &mut Body) -> Option<Result<Bytes, axum::Error>> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await?;
    Some(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

impl Transfers {
    pub fn new(limit: usize) -> Self {
        let units = limit.saturating_mul(2).max(LEAST_BUDGET) / UNIT;
        Self { limit, units, budget: Arc::new(Semaphore::new(units)) }
    }

    fn pay(&self, held: &mut Held) -> Result<(), Refusal> {
        while held.permits.len() < (held.bytes.len() / UNIT).min(self.units) {
            let permit = Arc::clone(&self.budget).try_acquire_owned();
            held.permits.push(permit.map_err(|_| Refusal::overloaded("too many large bodies are under way"))?);
        }
        Ok(())
    }

    pub async fn receive(&self, mut body: Body) -> Result<Held, Refusal> {
        let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "REQUEST_TIMEOUT", "the body did not arrive in time");
        let outcome = timeout(PATIENCE, self.gather(&mut body)).await.map_err(late)?;
        if outcome.is_err() {
            // A client that is still sending would otherwise get a reset, and never see the answer.
            tokio::spawn(timeout(PATIENCE, async move {
                while next(&mut body).await.is_some_and(|chunk| chunk.is_ok()) {}
            }));
        }
        outcome
    }

    async fn gather(&self, body: &mut Body) -> Result<Held, Refusal> {
        let mut held = Held::default();
        while (held.bytes.len() as u64).saturating_add(body.size_hint().lower()) <= self.limit as u64 {
            let Some(chunk) = next(body).await else { return Ok(held) };
            held.bytes
                .extend(chunk.map_err(|_| Refusal::malformed("INVALID_REQUEST", "the body is cut short"))?.as_ref());
            self.pay(&mut held)?;
        }
        let message =
            format!("the body is longer than the limit of {} bytes; raise it with --request-bytes", self.limit);
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "BODY_TOO_LARGE", &message))
    }

    /// The response keeps its share until the client has taken it.
    pub fn send(&self, json: String) -> Result<Response, Refusal> {
        let mut held = Held { bytes: json.into_bytes(), permits: Vec::new() };
        self.pay(&mut held).map(|()| refusal::json(StatusCode::OK, Bytes::from_owner(held)))
    }
}
