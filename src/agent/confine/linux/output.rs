//! A process's output, which is read without ever blocking, and cut in the middle when it is too long.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;

/// A pipe can be grown to hold this much.
const PIPE_BYTES: usize = 1 << 20;
/// Under a limit smaller than this, a mark at the cut would crowd out the output.
const LEAST_MARKED: usize = 256;
const MARK: &[u8] = b"\n[... output was cut here ...]\n";

#[derive(Debug)]
pub(super) struct Stream {
    /// `None` after its end.
    pub source: Option<File>,
}

impl Stream {
    pub fn new(source: impl Into<OwnedFd>) -> io::Result<Self> {
        let source = File::from(source.into());
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self { source: Some(source) })
    }

    /// Takes what is waiting.
    pub fn drain(&mut self, mut keep: impl FnMut(&[u8])) {
        let mut buffer = [0; 16 << 10];
        for _ in 0..PIPE_BYTES / buffer.len() {
            match self.source.as_mut().map(|source| source.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => keep(&buffer[..count]),
                Some(Err(cause)) if cause.kind() == io::ErrorKind::Interrupted => {}
                Some(Err(cause)) if cause.kind() == io::ErrorKind::WouldBlock => return,
                _ => return self.source = None,
            }
        }
    }
}

/// The start and the end of what was written, up to a limit for both together.
#[derive(Debug)]
pub(super) struct Ends {
    limit: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    written: u64,
}

fn continues_a_character(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

impl Ends {
    pub fn new(limit: usize) -> Self {
        Self { limit, start: Vec::new(), end: VecDeque::new(), written: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.limit / 2 - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        self.end.drain(..self.end.len().saturating_sub(self.limit - self.limit / 2));
        self.written += bytes.len() as u64;
    }

    /// What was kept, and how many bytes were not. It then starts afresh.
    pub fn take(&mut self) -> (Vec<u8>, u64) {
        let Self { limit, start: mut kept, mut end, written } = std::mem::replace(self, Self::new(self.limit));
        let mut mark: &[u8] = b"";
        if written > limit as u64 {
            if limit >= LEAST_MARKED {
                mark = MARK;
            }
            kept.truncate(kept.len() - mark.len());
            if let Some(last) = kept.iter().rposition(|&byte| !continues_a_character(byte))
                && str::from_utf8(&kept[last..]).is_err_and(|cause| cause.error_len().is_none())
            {
                kept.truncate(last);
            }
            end.drain(..end.iter().take(3).take_while(|&&byte| continues_a_character(byte)).count());
        }
        let dropped = written - (kept.len() + end.len()) as u64;
        kept.extend(mark.iter().chain(&end));
        (kept, dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::Ends;

    #[test]
    fn no_character_is_split_under_any_limit() {
        let text = "aé港😀".repeat(60);
        for limit in 0..=text.len() {
            let mut ends = Ends::new(limit);
            text.as_bytes().chunks(7).for_each(|piece| ends.push(piece));
            let (kept, dropped) = ends.take();
            let kept = String::from_utf8(kept).unwrap();
            assert!(kept.len() <= limit && kept.len() + 6 >= limit && (dropped == 0) == (kept == text), "{limit}");
            assert!(limit < 8 || kept.starts_with('a') && kept.ends_with('😀'));
        }
    }
}
