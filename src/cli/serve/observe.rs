//! Metrics and logs. They name routes, and never hold a path, a header or a body that a client sent.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    failures: Family<Labels<1>, Counter>,
}

/// Logs lines of JSON to standard error until the guard is dropped. If nobody reads them, they are dropped.
pub fn start_log(is_quiet: bool) -> WorkerGuard {
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(8192).finish(std::io::stderr());
    let level = if is_quiet { tracing::Level::WARN } else { tracing::Level::INFO };
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_max_level(level)
        .with_writer(writer)
        .init();
    guard
}

impl Metrics {
    pub fn new() -> Self {
        let (requests, failures) = (Family::default(), Family::default());
        let durations: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(25e-6, 4.0, 10)));
        let mut registry = Registry::with_prefix("hognose");
        registry.register("requests", "Requests, by route and status", requests.clone());
        registry.register("request_duration_seconds", "Time from a request's head to its response", durations.clone());
        registry.register("failures", "Snippets and renders that failed, by the kind of error", failures.clone());
        Self { registry, requests, durations, failures }
    }

    pub fn record(&self, route: &str, status: u16, time: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.to_string())]).inc();
        self.durations.get_or_create(&[("route", route.into())]).observe(time.as_secs_f64());
        tracing::info!(route, status, microseconds = time.as_micros() as u64, "request");
    }

    pub fn record_failure(&self, kind: hognose::ErrorKind) {
        self.failures.get_or_create(&[("kind", kind.name().into())]).inc();
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text).unwrap_or_default()
    }
}
