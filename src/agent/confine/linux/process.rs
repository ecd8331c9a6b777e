//! A confined process: starting it, following it until it replies or ends, and ending its whole tree.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, fchmod};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::advice;
use super::jail::{self, Jail};
use super::output::{Ends, Stream};
use super::watch::Watch;
use crate::agent::confine::record::Level;
use crate::agent::confine::{Bounds, Ending, Execution, Folders, Interpreter, Kind, Recorder, Wait, cannot};
use crate::base::error::{Result, fail};

/// The longest line that a session may send.
const REPLY_BYTES: usize = 64 << 20;
/// How often a cancel is looked for, and the watch looks.
const TICK: Duration = Duration::from_millis(20);
/// How long a killed tree gets to go.
const DYING: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(in crate::agent::confine) struct Process {
    /// `None` once it has been waited for.
    child: Option<Child>,
    outputs: [(Stream, Ends); 2],
    /// Its standard input: an empty line comes back once it is confined, and then a session's replies.
    channel: Stream,
    received: Vec<u8>,
    /// How much of that is known to hold no line's end.
    searched: usize,
    unsent: io::Cursor<String>,
    is_confined: bool,
    jail: Jail,
    watch: Arc<Watch>,
    /// A fork of the host has a copy of this, and must not end it.
    owner: u32,
    /// Each keeps one of the watch's threads going.
    threads: Vec<mpsc::Sender<()>>,
}

/// Starts a thread that does `first`, and then takes a `look` at every tick until the sender is dropped.
fn watcher(
    watch: &Arc<Watch>,
    first: impl FnOnce() + Send + 'static,
    look: fn(&Watch),
) -> io::Result<mpsc::Sender<()>> {
    let ((keeper, released), watch) = (mpsc::channel(), Arc::clone(watch));
    std::thread::Builder::new().name("hognose-sandbox".into()).spawn(move || {
        first();
        while released.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
            look(&watch);
        }
    })?;
    Ok(keeper)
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
        let jail = Jail::new(kind, code, folders)?;
        let watch = Arc::new(Watch::new(folders, &jail::within_ulimits(bounds))?);
        let launched = jail.command(folders, python, &watch.bounds, watch.cgroup.as_ref()).and_then(|command| {
            recorder.log(Level::Debug, format_args!("{command:?}"));
            Self::launch(command, jail, &watch).map_err(|cause| cannot("start a confined process", cause))
        });
        if let (Err(_), Some(cgroup)) = (&launched, &watch.cgroup) {
            cgroup.remove();
        }
        launched
    }

    fn launch(mut command: Command, jail: Jail, watch: &Arc<Watch>) -> io::Result<Self> {
        let ((out, inner_out), (err, inner_err)) = (io::pipe()?, io::pipe()?);
        let (channel, inner_channel) = UnixStream::pair()?;
        // The process may become another user, who must be able to open /dev/stdout.
        [&inner_out, &inner_err].into_iter().try_for_each(|pipe| fchmod(pipe, Mode::from(0o622)))?;
        command.stdin(OwnedFd::from(inner_channel)).stdout(inner_out).stderr(inner_err);
        let outputs = [Stream::new(out)?, Stream::new(err)?].map(|pipe| (pipe, Ends::new(watch.bounds.output_bytes)));
        let channel = Stream::new(channel)?;
        // The kernel kills the process when the thread that started it ends, so one that lasts must start it.
        let (report, started) = mpsc::channel();
        let threads = vec![
            watcher(watch, || {}, Watch::look_at_workspace)?,
            watcher(watch, move || drop(report.send(command.spawn())), Watch::look_at_memory)?,
        ];
        Ok(Self {
            child: Some(started.recv().map_err(io::Error::other)??),
            outputs,
            channel,
            received: Vec::new(),
            searched: 0,
            unsent: io::Cursor::default(),
            is_confined: false,
            jail,
            watch: Arc::clone(watch),
            owner: std::process::id(),
            threads,
        })
    }

    /// Queues a line, which `follow` writes.
    pub fn send(&mut self, line: String) {
        self.unsent = io::Cursor::new(line + "\n");
    }

    /// Takes the output until the process replies or ends. At the deadline or a limit, or on an error, it is killed.
    pub fn follow(&mut self, wait: &Wait) -> Result<Ending> {
        let ending = self.next_ending(wait)?;
        if let Ending::Reply(_) | Ending::Exited(_) = ending {
            self.watch.look_at_memory();
            self.watch.look_at_workspace();
        }
        let Some(breach) = self.watch.breach() else { return Ok(ending) };
        self.kill();
        Ok(Ending::Breached(breach))
    }

    fn next_ending(&mut self, wait: &Wait) -> Result<Ending> {
        loop {
            if !self.is_confined && !self.received.is_empty() {
                self.is_confined = self.received.remove(0) == b'\n';
                if let Some(first_process) = self.jail.first_process().filter(|_| self.is_confined) {
                    self.watch.begin(first_process);
                }
            }
            if let Some(end) = memchr::memchr(b'\n', &self.received[self.searched..]) {
                let line = self.received.drain(..=std::mem::take(&mut self.searched) + end).collect();
                self.drain_outputs();
                return Ok(Ending::Reply(line));
            }
            self.searched = self.received.len();
            // Bubblewrap itself holds the pipes, so they end only when it does.
            if self.has_ended() {
                return self.exited();
            }
            let left = wait.timeout.saturating_sub(wait.started.elapsed());
            if let Some(breach) = self.watch.breach() {
                return Ok(Ending::Breached(breach));
            } else if let Err(cancelled) = wait.check_cancel() {
                self.kill();
                return Err(cancelled);
            } else if self.received.len() > REPLY_BYTES {
                self.kill();
                fail!(Limit, "the value is larger than {} MiB, which is a fixed limit", REPLY_BYTES >> 20);
            } else if left.is_zero() {
                let was_short_of_memory = self.watch.is_memory_nearly_spent();
                self.kill();
                return Ok(Ending::TimedOut { was_short_of_memory });
            }
            self.pump(left.min(TICK));
        }
    }

    /// Whether it has ended since it was last followed, or must give way to one that may write again.
    pub fn is_gone(&mut self) -> bool {
        self.drain_outputs();
        self.has_ended() || self.watch.breach().is_some() || self.watch.has_made_room()
    }

    /// The notice of a limit that has ended it.
    pub fn breach(&self) -> Option<String> {
        Some(advice::of_breach(self.watch.breach()?, &self.watch.bounds))
    }

    fn has_ended(&self) -> bool {
        self.outputs.iter().all(|(stream, _)| stream.source.is_none())
    }

    fn exited(&mut self) -> Result<Ending> {
        let status = self.child.take().map(|mut child| child.wait()).transpose();
        let status = status.map_err(|cause| cannot("wait for the confined process", cause))?;
        if !self.is_confined {
            return Err(advice::unconfined(&self.outputs[1].1.take().0));
        }
        Ok(Ending::Exited(
            status.and_then(|status| status.code().or(status.signal().map(|number| 128 + number))).unwrap_or(1),
        ))
    }

    fn drain_outputs(&mut self) {
        for (stream, ends) in &mut self.outputs {
            stream.drain(|bytes| ends.push(bytes));
        }
    }

    /// Waits up to `time` for something to read or room to write, and then does all of both that it can.
    fn pump(&mut self, time: Duration) {
        let unsent = &self.unsent.get_ref().as_bytes()[self.unsent.position() as usize..];
        let both = if unsent.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        let streams = self.outputs.iter().map(|(stream, _)| (stream, PollFlags::IN)).chain([(&self.channel, both)]);
        let mut watched: Vec<_> =
            streams.filter_map(|(stream, flags)| Some(PollFd::new(stream.source.as_ref()?, flags))).collect();
        // A signal only ends the wait early.
        let _ = poll(&mut watched, Timespec::try_from(time).ok().as_ref());
        if let Some(channel) = self.channel.source.as_ref().filter(|_| !unsent.is_empty()) {
            let sent = rustix::net::send(channel, unsent, rustix::net::SendFlags::NOSIGNAL).unwrap_or(0);
            self.unsent.set_position(self.unsent.position() + sent as u64);
        }
        self.drain_outputs();
        self.channel.drain(|bytes| self.received.extend(bytes));
    }

    /// Ends the whole tree, and waits until it is gone.
    fn kill(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        let (id, began) = (child.id(), Instant::now());
        // Bubblewrap's one child is process 1 inside. When that has gone, so have all the others, and bubblewrap exits.
        let inner = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        if let Some(inner) = inner.trim().parse().ok().and_then(Pid::from_raw)
            && kill_process(inner, Signal::KILL).is_ok()
        {
            // Confined code of the same user may have stopped it.
            let _ = kill_process(Pid::from_child(&child), Signal::CONT);
            while !self.has_ended() && began.elapsed() < DYING {
                self.pump(TICK);
            }
        }
        drop((child.kill(), kill_process_group(Pid::from_child(&child), Signal::KILL), child.wait()));
        self.drain_outputs();
    }

    /// Hands over the output so far, with the notices that belong to it.
    pub fn execution(&mut self, ending: &Ending, wait: &Wait) -> Execution {
        let [(stdout, out_dropped), (stderr, err_dropped)] = self.outputs.each_mut().map(|(_, ends)| ends.take());
        let (mut execution, bounds) = (Execution { stdout, stderr, ..Execution::default() }, &self.watch.bounds);
        let mut notices = Vec::new();
        match *ending {
            Ending::Exited(0) => {}
            Ending::Reply(_) => execution.returncode = 1,
            Ending::Exited(code) => {
                execution.returncode = code;
                notices = advice::of_failure(code, &execution.stderr, bounds);
            }
            Ending::Breached(breach) => {
                execution.returncode = 128 + Signal::KILL.as_raw();
                notices.push(advice::of_breach(breach, bounds));
            }
            Ending::TimedOut { was_short_of_memory } => {
                (execution.returncode, execution.timed_out) = (-1, true);
                notices.extend(was_short_of_memory.then(|| advice::of_nearly_spent_memory(bounds)));
                let seconds = wait.timeout.as_secs_f64();
                notices.push(format!("TimeoutError: the time limit of {seconds} s was reached (the setting timeout)"));
            }
        }
        for (name, dropped) in [("stdout", out_dropped), ("stderr", err_dropped)] {
            if dropped > 0 {
                execution.truncated = true;
                execution.notice(format_args!(
                    "[{name} was truncated at the limit of {} bytes (the setting output_bytes); {dropped} were dropped]",
                    bounds.output_bytes
                ));
            }
        }
        notices.into_iter().for_each(|notice| execution.notice(notice));
        execution
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.owner != std::process::id() {
            self.jail.disown();
            // A channel's lock may have been held at the fork.
            return std::mem::forget(std::mem::take(&mut self.threads));
        }
        self.kill();
        if let Some(cgroup) = &self.watch.cgroup {
            cgroup.remove();
        }
    }
}
