//! A confined process: starting it, taking its output without ever blocking, and ending its whole tree.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, fchmod};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use super::record::Level;
use super::{Bounds, Ending, Execution, Folders, Interpreter, Kind, Recorder, Wait, cannot, jail};
use crate::error::{Result, error, fail};

/// The longest line that a session may send.
const REPLY_BYTES: usize = 64 << 20;
/// How often a cancel is looked for.
const TICK: Duration = Duration::from_millis(20);
/// How long a killed tree gets to go.
const DYING: Duration = Duration::from_secs(1);
/// A pipe can be grown to hold this much.
const PIPE_BYTES: usize = 1 << 20;

/// Output that is kept up to a limit, and read past it so that the writer never waits.
#[derive(Debug)]
struct Stream {
    /// `None` after its end.
    source: Option<File>,
    kept: Vec<u8>,
    limit: usize,
    dropped: u64,
}

impl Stream {
    fn new(source: impl Into<OwnedFd>, limit: usize) -> io::Result<Self> {
        let source = File::from(source.into());
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self { source: Some(source), kept: Vec::new(), limit, dropped: 0 })
    }

    /// Takes what is waiting.
    fn drain(&mut self) {
        let mut buffer = [0; 16 << 10];
        for _ in 0..PIPE_BYTES / buffer.len() {
            match self.source.as_mut().map(|source| source.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => {
                    let kept = count.min(self.limit - self.kept.len());
                    self.kept.extend(&buffer[..kept]);
                    self.dropped += (count - kept) as u64;
                }
                Some(Err(cause)) if cause.kind() == io::ErrorKind::Interrupted => {}
                Some(Err(cause)) if cause.kind() == io::ErrorKind::WouldBlock => return,
                _ => return self.source = None,
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Process {
    /// `None` once it has been waited for.
    child: Option<Child>,
    outputs: [Stream; 2],
    /// Its standard input: an empty line comes back once it is confined, and then a session's replies.
    channel: Stream,
    /// How much of the channel is known to hold no line's end.
    searched: usize,
    unsent: io::Cursor<String>,
    is_confined: bool,
    script: NamedTempFile,
    /// A fork of the host has a copy of this, and must not end it.
    owner: u32,
    _keeper: mpsc::Sender<()>,
}

/// The kernel kills the process when the thread that started it ends, so that thread lives until the sender is dropped.
fn spawn(mut command: Command) -> io::Result<(Child, mpsc::Sender<()>)> {
    let ((report, started), (keeper, released)) = (mpsc::channel(), mpsc::channel());
    std::thread::Builder::new().name("hognose-sandbox".into()).spawn(move || {
        drop(report.send(command.spawn()));
        drop(command);
        released.recv().ok()
    })?;
    Ok((started.recv().map_err(io::Error::other)??, keeper))
}

impl Process {
    pub fn start(
        kind: Kind,
        code: &str,
        folders: &Folders,
        python: Option<&Interpreter>,
        bounds: &Bounds,
        recorder: &Recorder,
    ) -> Result<Self> {
        let failed = |cause| cannot("start a confined process", cause);
        let mut script = NamedTempFile::new_in(&folders.private).map_err(failed)?;
        let mut command = jail::command(kind, script.path(), folders, python, bounds)?;
        recorder.log(Level::Debug, format_args!("{command:?}"));
        let launch = || {
            script.write_all(code.as_bytes())?;
            let ((out, inner_out), (err, inner_err), (channel, inner_channel)) =
                (io::pipe()?, io::pipe()?, UnixStream::pair()?);
            // The process may become another user, who must be able to read the script and open /dev/stdout.
            fchmod(&script, Mode::from(0o444))?;
            [&inner_out, &inner_err].into_iter().try_for_each(|pipe| fchmod(pipe, Mode::from(0o622)))?;
            command.stdin(OwnedFd::from(inner_channel)).stdout(inner_out).stderr(inner_err);
            let outputs = [Stream::new(out, bounds.output_bytes)?, Stream::new(err, bounds.output_bytes)?];
            let (channel, (child, keeper)) = (Stream::new(channel, REPLY_BYTES)?, spawn(command)?);
            let (child, unsent) = (Some(child), io::Cursor::default());
            Ok(Self {
                child,
                outputs,
                channel,
                searched: 0,
                unsent,
                is_confined: false,
                script,
                owner: std::process::id(),
                _keeper: keeper,
            })
        };
        launch().map_err(failed)
    }

    /// Queues a line, which `follow` writes.
    pub fn send(&mut self, line: String) {
        self.unsent = io::Cursor::new(line + "\n");
    }

    /// Takes the output until the process replies or ends. At the deadline, or on an error, it is killed.
    pub fn follow(&mut self, wait: &Wait) -> Result<Ending> {
        loop {
            if !self.is_confined && !self.channel.kept.is_empty() {
                self.is_confined = self.channel.kept.remove(0) == b'\n';
            }
            if let Some(end) = memchr::memchr(b'\n', &self.channel.kept[self.searched..]) {
                let line = self.channel.kept.drain(..=std::mem::take(&mut self.searched) + end).collect();
                self.outputs.iter_mut().for_each(Stream::drain);
                return Ok(Ending::Reply(line));
            }
            self.searched = self.channel.kept.len();
            // Bubblewrap itself holds the pipes, so they end only when it does.
            if self.has_ended() {
                return self.exited();
            }
            let left = wait.timeout.saturating_sub(wait.started.elapsed());
            if wait.cancel.as_ref().is_some_and(|cancel| cancel.is_due()) {
                self.kill();
                fail!(Cancelled, "the host cancelled the run");
            } else if self.channel.dropped > 0 {
                self.kill();
                fail!(Limit, "the value is larger than {} MiB, which is a fixed limit", REPLY_BYTES >> 20);
            } else if left.is_zero() {
                self.kill();
                return Ok(Ending::TimedOut);
            }
            self.pump(left.min(TICK));
        }
    }

    /// Whether it has ended since it was last followed.
    pub fn is_gone(&mut self) -> bool {
        self.outputs.iter_mut().for_each(Stream::drain);
        self.has_ended()
    }

    fn has_ended(&self) -> bool {
        self.outputs.iter().all(|output| output.source.is_none())
    }

    fn exited(&mut self) -> Result<Ending> {
        let status = self.child.take().map(|mut child| child.wait()).transpose();
        let status = status.map_err(|cause| cannot("wait for the confined process", cause))?;
        if !self.is_confined {
            let cause = String::from_utf8_lossy(&self.outputs[1].kept);
            let help = "it needs bubblewrap 0.8 or later, and a kernel or container that allows namespaces";
            return Err(
                error!(Sandbox, "cannot confine a process here, so nothing was run: {}", cause.trim()).with_help(help)
            );
        }
        Ok(Ending::Exited(
            status.and_then(|status| status.code().or(status.signal().map(|number| 128 + number))).unwrap_or(1),
        ))
    }

    /// Waits up to `time` for something to read or room to write, and then does all of both that it can.
    fn pump(&mut self, time: Duration) {
        let unsent = &self.unsent.get_ref().as_bytes()[self.unsent.position() as usize..];
        let both = if unsent.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        let streams = self.outputs.iter().map(|output| (output, PollFlags::IN)).chain([(&self.channel, both)]);
        let mut watched: Vec<_> =
            streams.filter_map(|(stream, flags)| Some(PollFd::new(stream.source.as_ref()?, flags))).collect();
        // A signal only ends the wait early.
        let _ = poll(&mut watched, Timespec::try_from(time).ok().as_ref());
        if let Some(channel) = self.channel.source.as_ref().filter(|_| !unsent.is_empty()) {
            let sent = rustix::net::send(channel, unsent, rustix::net::SendFlags::NOSIGNAL).unwrap_or(0);
            self.unsent.set_position(self.unsent.position() + sent as u64);
        }
        self.outputs.iter_mut().chain([&mut self.channel]).for_each(Stream::drain);
    }

    /// Ends the whole tree, and waits until it is gone.
    fn kill(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        let (id, began) = (child.id(), Instant::now());
        // Bubblewrap's one child is process 1 inside. When that has gone, so have all the others, and bubblewrap exits.
        let inner = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        if inner
            .trim()
            .parse()
            .ok()
            .and_then(Pid::from_raw)
            .is_some_and(|inner| kill_process(inner, Signal::KILL).is_ok())
        {
            // Confined code of the same user may have stopped it.
            let _ = kill_process(Pid::from_child(&child), Signal::CONT);
            while !self.has_ended() && began.elapsed() < DYING {
                self.pump(TICK);
            }
        }
        drop((child.kill(), kill_process_group(Pid::from_child(&child), Signal::KILL), child.wait()));
        self.outputs.iter_mut().for_each(Stream::drain);
    }

    /// Hands over the output so far.
    pub fn execution(&mut self, ending: &Ending, wait: &Wait) -> Execution {
        let [stdout, stderr] = self.outputs.each_mut().map(|output| std::mem::take(&mut output.kept));
        let mut execution = Execution { stdout, stderr, ..Execution::default() };
        for (name, output) in
            ["stdout", "stderr"].into_iter().zip(&mut self.outputs).filter(|(_, output)| output.dropped > 0)
        {
            let (limit, dropped) = (output.limit, std::mem::take(&mut output.dropped));
            execution.truncated = true;
            execution.notice(format_args!(
                "[{name} was truncated at the limit of {limit} bytes; {dropped} more were dropped]"
            ));
        }
        match *ending {
            Ending::Reply(_) => {}
            Ending::Exited(code) => execution.returncode = code,
            Ending::TimedOut => {
                (execution.returncode, execution.timed_out) = (-1, true);
                execution.notice(format_args!(
                    "TimeoutError: the time limit of {} s was reached",
                    wait.timeout.as_secs_f64()
                ));
            }
        }
        execution
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.owner == std::process::id() { self.kill() } else { self.script.disable_cleanup(true) }
    }
}
