//! What came of a confined run.

use std::fmt;

use crate::data::sink::{Sink, built};
use crate::data::{Val, Value};

/// The exit status and output of a confined run.
///
/// It displays as `<returncode>..</returncode><stdout>..</stdout><stderr>..</stderr>`, with the output unescaped and
/// bytes that are not UTF-8 as U+FFFD.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// The exit status: 128 plus the number of a signal that ended it, and -1 after a timeout.
    pub returncode: i32,
    /// Standard output, up to the limit.
    pub stdout: Vec<u8>,
    /// Standard error, up to the limit, and then the sandbox's own notices.
    pub stderr: Vec<u8>,
    /// Whether it was killed at its deadline.
    pub timed_out: bool,
    /// Whether output past the limit was dropped.
    pub truncated: bool,
}

impl Execution {
    /// As `{returncode, stdout, stderr, timed_out, truncated}`.
    pub fn to_value(&self) -> Value {
        built(|out| {
            out.object(|out| {
                out.field("returncode").scalar(Val::Int(self.returncode.into()));
                out.field("stdout").text(&String::from_utf8_lossy(&self.stdout));
                out.field("stderr").text(&String::from_utf8_lossy(&self.stderr));
                out.field("timed_out").scalar(self.timed_out.into());
                out.field("truncated").scalar(self.truncated.into());
            });
        })
    }

    /// Adds a line to standard error.
    pub(super) fn notice(&mut self, line: impl fmt::Display) {
        let gap = if self.stderr.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
        self.stderr.extend(format!("{gap}{line}\n").bytes());
    }
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stdout, stderr) = (String::from_utf8_lossy(&self.stdout), String::from_utf8_lossy(&self.stderr));
        write!(f, "<returncode>{}</returncode><stdout>{stdout}</stdout><stderr>{stderr}</stderr>", self.returncode)
    }
}
