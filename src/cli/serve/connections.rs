//! Accepting connections, dropping those that stall, and stopping gracefully.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

/// How long a client has for a request's head, for its body, and for taking the response.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// The address that a request came in on.
#[derive(Clone, Copy)]
pub struct Local(pub SocketAddr);

/// Ends at Ctrl-C or SIGTERM. It listens from the moment that it is made.
#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Serves until `stop`, and then gives the requests under way their time limit to end in.
pub async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>, time_limit: Duration) {
    // Idle connections should not be able to use up a low soft limit.
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
    let (graceful, mut stop) = (GracefulShutdown::new(), pin!(stop));
    loop {
        let accepted = tokio::select! { accepted = listener.accept() => accepted, () = &mut stop => break };
        match accepted {
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, router.clone(), graceful.watcher()))),
            Err(cause) => {
                tracing::warn!(%cause, "cannot accept a connection");
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
    drop(listener);
    tracing::info!("stopping");
    drop(timeout(time_limit.saturating_add(Duration::from_secs(2)), graceful.shutdown()).await);
}

async fn converse(stream: TcpStream, router: Router, watcher: Watcher) {
    let Ok(local) = stream.set_nodelay(true).and_then(|()| stream.local_addr()) else { return };
    // When the last response was ready, unless a request is being served.
    let (router, answered) = (TowerToHyperService::new(router), Mutex::new(Some(Instant::now())));
    let mark = |time| *answered.lock().unwrap_or_else(PoisonError::into_inner) = time;
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(Local(local));
        mark(None);
        let response = router.call(request);
        async { response.await.inspect(|_| mark(Some(Instant::now()))) }
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let stalled = async {
        while answered.lock().is_ok_and(|time| time.is_none_or(|time| time.elapsed() < 2 * PATIENCE)) {
            sleep(PATIENCE).await;
        }
    };
    tokio::select! { _ = watcher.watch(builder.serve_connection(TokioIo::new(stream), service)) => {}, () = stalled => {} }
}
