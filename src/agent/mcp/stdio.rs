//! The protocol's lines, on standard input and output.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncWriteExt, Stdout};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, mpsc, oneshot};

use super::message::{self, Incoming, Skeleton};
use crate::base::limits::Limits;

pub(super) struct Stdio {
    messages: mpsc::Receiver<Box<ClientJsonRpcMessage>>,
    output: Arc<Mutex<Stdout>>,
}

/// The next line, or `None` at the end. One that is longer than a request may be is passed over without being held.
fn next_line(input: &mut impl BufRead, limits: &Limits) -> io::Result<Option<Incoming>> {
    let limit = limits.request_bytes;
    let mut line = Vec::new();
    match input.take(limit as u64 + 1).read_until(b'\n', &mut line)? {
        0 => return Ok(None),
        len if len <= limit => return Ok(Some(message::read(&line))),
        _ => {}
    }
    let mut skeleton = Skeleton::default();
    while !line.is_empty() {
        skeleton.feed(&line);
        let has_ended = line.ends_with(b"\n");
        line.clear();
        if !has_ended {
            input.take(1 << 20).read_until(b'\n', &mut line)?;
        }
    }
    Ok(Some(skeleton.too_long(limits)))
}

async fn write_line(output: Arc<Mutex<Stdout>>, line: String) -> io::Result<()> {
    let mut output = output.lock().await;
    output.write_all((line + "\n").as_bytes()).await?;
    output.flush().await
}

impl Stdio {
    /// Starts the thread that reads. The receiver is woken at the end of the input.
    pub fn open(runtime: Handle, limits: Limits) -> io::Result<(Self, oneshot::Receiver<()>)> {
        let ((sender, messages), (reading, ended)) = (mpsc::channel(1), oneshot::channel());
        let output = Arc::new(Mutex::new(tokio::io::stdout()));
        let refusals = Arc::clone(&output);
        let read = move || {
            let _reading = reading;
            while let Some(incoming) = next_line(&mut io::stdin().lock(), &limits)? {
                match incoming {
                    Incoming::Message(message) => sender.blocking_send(message).map_err(io::Error::other)?,
                    Incoming::Refused(line) => runtime.block_on(write_line(Arc::clone(&refusals), line))?,
                    Incoming::Ignored => {}
                }
            }
            Ok::<_, io::Error>(())
        };
        std::thread::Builder::new().spawn(read)?;
        Ok((Self { messages, output }, ended))
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = Arc::clone(&self.output);
        // As a task of its own, it writes the whole line even if this future is dropped.
        async move { tokio::spawn(write_line(output, serde_json::to_string(&message)?)).await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await.map(|message| *message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
