//! Only Linux can confine a process, so elsewhere none starts.

use super::{Bounds, Ending, Execution, Folders, Interpreter, Kind, Recorder, Wait, cannot};
use crate::base::error::Result;

#[derive(Debug)]
pub(super) enum Process {}

impl Process {
    pub fn start(_: Kind, _: &str, _: &Folders, _: Option<&Interpreter>, _: &Bounds, _: &Recorder) -> Result<Self> {
        Err(cannot("confine a process", "that needs Linux"))
    }

    pub fn send(&mut self, _: String) {}

    pub fn is_gone(&mut self) -> bool {
        match *self {}
    }

    pub fn breach(&self) -> Option<String> {
        match *self {}
    }

    pub fn follow(&mut self, _: &Wait) -> Result<Ending> {
        match *self {}
    }

    pub fn execution(&mut self, _: &Ending, _: &Wait) -> Execution {
        match *self {}
    }
}
