//! A Model Context Protocol server on standard input and output.
//!
//! ```no_run
//! hognose::mcp::Server::new(hognose::Engine::new()).serve_stdio()?;
//! # Ok::<(), hognose::Error>(())
//! ```

mod descriptions;
mod input;
mod tools;

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::confine::{PythonSession, Sandbox};
use crate::error::{Quoted, Result, error};
use crate::{Cancel, Engine};

/// Calls that run at once. Each has the engine's whole memory limit.
const THREADS: usize = 8;

/// Offers the tools `evaluate`, `render` and `check`, and confined ones if it is given a sandbox.
#[derive(Debug)]
#[must_use]
pub struct Server {
    engine: Engine,
    confined: Option<(Sandbox, Mutex<PythonSession>)>,
}

impl Server {
    /// A server whose tools have this engine's settings and limits.
    pub fn new(engine: Engine) -> Self {
        Self { engine, confined: None }
    }

    /// Adds `execute_python_code` and `execute_shell_command`, which use `sandbox`, and `python_session`.
    pub fn confined(self, sandbox: Sandbox, session: PythonSession) -> Self {
        Self { confined: Some((sandbox, Mutex::new(session))), ..self }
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
        let input = input::mended_stdin(runtime.handle().clone(), self.engine.limits().request_bytes)
            .map_err(|cause| failed(&cause))?;
        let handler = Handler {
            tools: descriptions::all(&self),
            server: Arc::new(self),
            turns: tokio::sync::Semaphore::new(THREADS),
            closing: closing.clone(),
        };
        let outcome = runtime.block_on(async {
            match handler.serve((input, tokio::io::stdout())).await {
                Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(failed(&cause)),
            }
        });
        closing.cancel();
        runtime.shutdown_timeout(std::time::Duration::from_secs(2));
        outcome
    }
}

struct Handler {
    server: Arc<Server>,
    tools: Vec<Tool>,
    /// Keeps a thread free for standard output.
    turns: tokio::sync::Semaphore,
    closing: Cancel,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hognose", env!("CARGO_PKG_VERSION")))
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
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name).cloned() else {
            return Err(ErrorData::invalid_params(format!("there is no tool {}", Quoted(&request.name)), None));
        };
        let (server, closing, _turn) = (Arc::clone(&self.server), self.closing.clone(), self.turns.acquire().await);
        let cancel = Cancel::when(move || closing.is_cancelled() || context.ct.is_cancelled());
        let call = move || server.call(&tool, request.arguments.unwrap_or_default(), &cancel);
        let outcome = tokio::task::spawn_blocking(call)
            .await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        Ok(outcome
            .unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(tools::explained(&error, ""))]))
            .into())
    }
}
