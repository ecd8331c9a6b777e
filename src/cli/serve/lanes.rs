//! Where requests run. Each is first tried in place, on a small budget and with no call of a handler. The few that need
//! more start again on threads of their own, so they never hold up the rest. Those keep the usual priority, because a
//! deadline is by the wall clock.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};
use std::time::Duration;

use axum::http::StatusCode;
use hognose::gateway::{Gateway, Registry};
use hognose::{Cancel, Dialect, Engine, EngineBuilder};
use tokio::sync::Semaphore;

use super::refusal::Refusal;

/// How long a request waits for a thread before it is turned away.
const QUEUE_TIME: Duration = Duration::from_secs(1);

/// The registered macros, and the engines that have them.
pub struct Engines {
    pub registry: Registry,
    pub general: Engine,
    /// For SmartTavern's routes, whose default dialect is its own.
    pub smarttavern: Engine,
    /// It calls no handler, because the playground runs at each key.
    pub playground: Engine,
}

impl Engines {
    fn new(
        builder: &EngineBuilder,
        smarttavern_dialect: Dialect,
        gateway: Option<&Gateway>,
        registry: Registry,
    ) -> Self {
        let installed = registry.install(builder.clone(), gateway);
        Self {
            general: installed.clone().build(),
            smarttavern: installed.dialect(smarttavern_dialect).build(),
            playground: registry.install(builder.clone(), None).build(),
            registry,
        }
    }
}

/// Ends a run that is being tried in place at its first look at the clock, which comes before any call of a handler.
pub static IN_PLACE: LazyLock<Cancel> = LazyLock::new(|| Cancel::when(|| true));

pub struct Lanes {
    builder: EngineBuilder,
    smarttavern_dialect: Dialect,
    gateway: Option<Gateway>,
    engines: RwLock<Arc<Engines>>,
    /// Held while the macros are being changed.
    changing: std::sync::Mutex<()>,
    threads: Arc<Semaphore>,
}

/// Ends the run when its client has gone, and the request with it.
struct Abandon(Cancel);

impl Drop for Abandon {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Lanes {
    pub fn new(builder: EngineBuilder, smarttavern_dialect: Dialect, gateway: Option<Gateway>, jobs: usize) -> Self {
        let engines =
            RwLock::new(Arc::new(Engines::new(&builder, smarttavern_dialect, gateway.as_ref(), Registry::new())));
        Self {
            builder,
            smarttavern_dialect,
            gateway,
            engines,
            changing: Default::default(),
            threads: Arc::new(Semaphore::new(jobs)),
        }
    }

    pub fn engines(&self) -> Arc<Engines> {
        Arc::clone(&self.engines.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Changes the registered macros. Requests under way keep those that they began with.
    pub fn change<T>(&self, change: impl FnOnce(&mut Registry) -> T) -> T {
        let _turn = self.changing.lock();
        let mut registry = self.engines().registry.clone();
        let outcome = change(&mut registry);
        let engines = Arc::new(Engines::new(&self.builder, self.smarttavern_dialect, self.gateway.as_ref(), registry));
        *self.engines.write().unwrap_or_else(PoisonError::into_inner) = engines;
        outcome
    }

    /// Does long work on a thread of its own.
    pub async fn slowly<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Cancel) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let Ok(Ok(turn)) = tokio::time::timeout(QUEUE_TIME, Arc::clone(&self.threads).acquire_owned()).await else {
            return Err(Refusal::overloaded("too many long requests are running; a host allows more with --jobs"));
        };
        let abandon = Abandon(Cancel::new());
        let cancel = abandon.0.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _permit = turn;
            work(&cancel)
        });
        task.await.map_err(|_| {
            Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", "the request met a fault in the server")
        })?
    }
}
