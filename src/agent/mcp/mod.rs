//! A Model Context Protocol server on standard input and output.
//!
//! ```no_run
//! hognose::mcp::Server::new(hognose::Engine::new()).serve_stdio()?;
//! # Ok::<(), hognose::Error>(())
//! ```

mod descriptions;
mod message;
mod stdio;
mod tools;

use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, InitializeRequestParams,
    InitializeResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::message::Arguments;
use self::stdio::Stdio;
use crate::agent::confine::{PythonSession, Sandbox};
use crate::base::error::{Quoted, Result, error};
use crate::{Cancel, Engine};

/// Calls that run at once. Each has the engine's whole memory limit.
const THREADS: usize = 8;
/// After the end of the input, calls get this long, so that a client that pipes in quick ones has their results.
const GRACE: Duration = Duration::from_millis(500);
/// How often the host's wish to stop is looked for.
const TICK: Duration = Duration::from_millis(50);

/// Offers the tools `evaluate`, `render`, `build_prompt` and `check`, and confined ones if it is given a sandbox.
#[derive(Debug)]
#[must_use]
pub struct Server {
    engine: Engine,
    confined: Option<(Sandbox, Mutex<PythonSession>)>,
    stop: Option<Cancel>,
}

impl Server {
    /// A server whose tools have this engine's settings and limits.
    pub fn new(engine: Engine) -> Self {
        Self { engine, confined: None, stop: None }
    }

    /// Adds `execute_python_code` and `execute_shell_command`, which use `sandbox`, and `python_session`.
    pub fn confined(self, sandbox: Sandbox, session: PythonSession) -> Self {
        Self { confined: Some((sandbox, Mutex::new(session))), ..self }
    }

    /// Lets `cancel` end the serving, and the calls that are running, as a host does on a signal.
    pub fn stop_on(self, cancel: &Cancel) -> Self {
        Self { stop: Some(cancel.clone()), ..self }
    }

    /// Serves one client until it closes standard input. It blocks, and must not be called from an async runtime.
    ///
    /// # Errors
    /// If the client does not speak the protocol.
    pub fn serve_stdio(self) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| error!(Request, "the MCP connection failed: {cause}");
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().max_blocking_threads(THREADS + 1).build();
        let (runtime, closing) = (runtime.map_err(|cause| failed(&cause))?, Cancel::new());
        let (transport, input_ended) =
            Stdio::open(runtime.handle().clone(), self.engine.limits()).map_err(|cause| failed(&cause))?;
        let stop = self.stop.clone();
        let handler = Handler {
            tools: descriptions::all(&self),
            server: Arc::new(self),
            turns: tokio::sync::Semaphore::new(THREADS),
            cells: tokio::sync::Mutex::new(()),
            closing: closing.clone(),
        };
        let serving = async {
            match handler.serve(transport).await {
                Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(failed(&cause)),
            }
        };
        let late_calls = closing.clone();
        runtime.spawn(async move {
            drop(input_ended.await);
            tokio::time::sleep(GRACE).await;
            late_calls.cancel();
        });
        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = serving => outcome,
                () = stopped(stop) => Ok(()),
            }
        });
        closing.cancel();
        runtime.shutdown_timeout(Duration::from_secs(2));
        outcome
    }
}

async fn stopped(stop: Option<Cancel>) {
    let Some(stop) = stop else { return std::future::pending().await };
    while !stop.is_due() {
        tokio::time::sleep(TICK).await;
    }
}

struct Handler {
    server: Arc<Server>,
    tools: Vec<Tool>,
    /// Keeps a thread free for standard output.
    turns: tokio::sync::Semaphore,
    /// The session's calls wait for this, which is given out in the order in which it was asked for.
    cells: tokio::sync::Mutex<()>,
    closing: Cancel,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hognose", env!("CARGO_PKG_VERSION")))
    }

    /// Version 2025-03-26 alone requires batches, which this server does not take.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::KNOWN_VERSIONS
            .iter()
            .filter(|version| **version != ProtocolVersion::V_2025_03_26)
            .cloned()
            .collect()
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        // Such a client knows the version before its own, and none after.
        if request.protocol_version == ProtocolVersion::V_2025_03_26 {
            request.protocol_version = ProtocolVersion::V_2024_11_05;
        }
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name).cloned() else {
            return Err(ErrorData::invalid_params(format!("there is no tool {}", Quoted(&request.name)), None));
        };
        let _place = if tool.name == descriptions::SESSION { Some(self.cells.lock().await) } else { None };
        let _turn = self.turns.acquire().await;
        let server = Arc::clone(&self.server);
        let closing = self.closing.clone();
        let Some(Arguments(arguments)) = context.extensions.remove() else {
            return Err(ErrorData::internal_error("the call's arguments were lost", None));
        };
        let cancel = Cancel::when(move || closing.is_cancelled() || context.ct.is_cancelled());
        let call = move || server.call(&tool, arguments?, &cancel);
        let outcome = tokio::task::spawn_blocking(call)
            .await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        Ok(outcome
            .unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(tools::explained(&error, ""))]))
            .into())
    }
}
