//! `serve`: JSON requests and SmartTavern's routes over HTTP, and the playground.

mod access;
mod connections;
mod lanes;
mod observe;
mod playground;
mod refusal;
mod routes;
mod transfer;

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use clap::Args;
use hognose::Dialect;
use hognose::gateway::Gateway;

use crate::arguments::Settings;
use crate::{Failure, report};

#[derive(Args)]
pub struct Serve {
    /// The address to listen on. One that is not loopback needs --allow-nonlocal and a token
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 8050)]
    port: u16,
    /// Where registered macros' handlers are called, as in http://127.0.0.1:8051
    #[arg(long, value_name = "URL")]
    gateway: Option<String>,
    /// Long requests that run at once. Each has the whole memory limit
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=500))]
    jobs: u16,
    /// Do not log each request
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    access: access::Access,
    #[command(flatten)]
    settings: Settings,
}

/// What all requests share.
struct Service {
    access: access::Access,
    lanes: lanes::Lanes,
    transfers: transfer::Transfers,
    metrics: observe::Metrics,
}

pub fn run(arguments: &Serve) -> Result<(), Failure> {
    let (host, port) = (arguments.host.trim_matches(['[', ']']), arguments.port);
    let cannot_listen = |cause| Failure::Unusable(format!("cannot listen on {host}:{port}: {cause}"));
    let mut addresses: Vec<SocketAddr> = (host, port).to_socket_addrs().map_err(cannot_listen)?.collect();
    addresses.sort();
    let access = arguments.access.for_listening(host, &addresses).map_err(Failure::Unusable)?;
    let builder = arguments.settings.builder()?;
    let gateway = arguments.gateway.as_deref().map(Gateway::new).transpose()?;
    let smarttavern_dialect = arguments.settings.dialect.unwrap_or(Dialect::SmartTavern);
    let lanes = lanes::Lanes::new(builder, smarttavern_dialect, gateway, arguments.jobs.into());
    let transfers = transfer::Transfers::new(lanes.engines().general.limits().request_bytes);
    let service = Arc::new(Service { access, lanes, transfers, metrics: observe::Metrics::new() });

    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(cannot_listen)?;
    let _log = observe::start_log(arguments.quiet);
    let outcome = runtime.block_on(async {
        let listener = tokio::net::TcpListener::bind(&addresses[..]).await.map_err(cannot_listen)?;
        let (address, stop) = (listener.local_addr()?, connections::stop_signal()?);
        report::print(&format!("Listening on http://{address}"), "\n")?;
        tracing::info!(%address, "listening");
        let patience = service.lanes.engines().general.limits().timeout;
        connections::serve(listener, routes::router(service), stop, patience).await;
        tracing::info!("stopped");
        Ok(())
    });
    runtime.shutdown_background();
    outcome
}
