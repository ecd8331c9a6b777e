//! The text that keys are looked for in.
//!
//! It is made of pieces, and each entry sees some of them. Every piece is searched once for all the plain keys of a book,
//! and what is kept for each key is where it was found. Only for other keys are the pieces joined.

use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::base::platform::HashMap;
use crate::semantics::words::WordIndex;
use crate::tavern::files::Book;
use crate::tavern::prompt::origin::Origin;

/// The bits, beside those of an entry's further texts, for the pieces that every entry sees, and for active entries' content.
pub(super) const FOR_ALL: u8 = 1 << 6;
pub(super) const CONTENT: u8 = 1 << 7;

/// What an entry sees: how many messages, and the bits of the other pieces. At depth 0 it sees nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reach {
    pub depth: usize,
    pub bits: u8,
}

/// They sort as they stand in the scan text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Piece {
    /// By its depth.
    Message(u32),
    Other(u32),
}

/// An entry whose key has been found in a new place, as its book and its place there.
pub(super) type Stirred = (usize, usize);

struct Other<'p> {
    bit: u8,
    origin: Origin<'p>,
    text: String,
    /// Whether only LF parts it from the one before, as within the content of one round.
    continues: bool,
}

/// Where a key has been found: the least depth of a message, and the bits of the other pieces.
#[derive(Clone, Copy, PartialEq)]
struct Sighting {
    depth: u32,
    bits: u8,
    /// The first piece with [`FOR_ALL`], and the first with [`CONTENT`].
    first: [u32; 2],
}

struct Search<'p> {
    index: &'p WordIndex,
    /// For each term: anywhere, and as a whole word.
    sightings: Vec<[Sighting; 2]>,
}

/// All that is in one reach. Each block of it starts with U+0001, and LF joins the pieces.
#[derive(Default)]
pub(super) struct Joined {
    pub text: String,
    /// Each piece, with where it starts and where its block does.
    starts: Vec<(Piece, usize, usize)>,
    /// How many of the other pieces it has been brought up to.
    others: usize,
}

impl Joined {
    pub fn piece_at(&self, offset: usize) -> Piece {
        let after = self.starts.partition_point(|&(_, start, _)| start <= offset);
        self.starts.get(after.saturating_sub(1)).map_or(Piece::Message(0), |&(piece, _, _)| piece)
    }

    /// Where the block of this piece starts, or else of the last before it.
    pub fn block_of(&self, piece: Piece) -> usize {
        let after = self.starts.partition_point(|&(known, _, _)| known <= piece);
        after.checked_sub(1).map_or(0, |at| self.starts[at].2)
    }

    fn push(&mut self, piece: Piece, (text, continues): (&str, bool), is_lower: bool, meter: &mut Meter) -> Result<()> {
        meter.allocate(64)?;
        let start = if piece == Piece::Message(0) { 0 } else { self.text.len() };
        let block = self.starts.last().filter(|_| continues).map_or(start, |&(_, _, block)| block);
        self.starts.push((piece, start, block));
        let mut out = Writer::new(&mut self.text, meter);
        if piece != Piece::Message(0) {
            out.push_str(if continues { "\n" } else { "\n\u{1}" })?;
        }
        if is_lower { crate::semantics::text::write_lower(&mut out, text) } else { out.push_str(text) }
    }
}

#[derive(Default)]
pub(super) struct Scan<'p> {
    /// From the newest, each with the entries whose keys no newer one has.
    messages: Vec<(Origin<'p>, String, Vec<Stirred>)>,
    others: Vec<Other<'p>>,
    /// For each book: in lower case and as typed, if an entry needs that.
    searches: Vec<(&'p Book, [Option<Search<'p>>; 2])>,
    /// For each reach, in lower case and not.
    joined: HashMap<(Reach, bool), Joined>,
}

impl<'p> Scan<'p> {
    /// `cases` says whether an entry needs the keys in lower case, and whether one needs them as typed. Books are added
    /// before any piece is.
    pub fn add_book(&mut self, book: &'p Book, cases: [bool; 2], meter: &mut Meter) -> Result<()> {
        let mut searches = [None, None];
        for is_case_sensitive in [false, true] {
            if cases[usize::from(is_case_sensitive)] && !book.words.is_empty() {
                let index = book.index(is_case_sensitive, meter)?;
                let sightings = vec![[Sighting { depth: u32::MAX, bits: 0, first: [0; 2] }; 2]; index.terms()];
                searches[usize::from(is_case_sensitive)] = Some(Search { index, sightings });
            }
        }
        self.searches.push((book, searches));
        Ok(())
    }

    pub fn message_count(&self) -> usize {
        self.messages.len()
    }

    /// Adds the next older message. It must be there before a reach that holds it is joined.
    pub fn add_message(&mut self, origin: Origin<'p>, text: &str, meter: &mut Meter) -> Result<()> {
        let depth = self.messages.len() as u32;
        let stirred = self.search(text, meter, |sighting| sighting.depth = sighting.depth.min(depth))?;
        self.messages.push((origin, text.into(), stirred));
        Ok(())
    }

    /// The entries with a key that is first found at this depth.
    pub fn stirred_at(&self, depth: usize) -> &[Stirred] {
        self.messages.get(depth).map_or(&[], |(_, _, stirred)| stirred)
    }

    /// Pieces are added in the order of their bits. It gives the entries whose keys were not in such a piece before.
    pub fn add_other(
        &mut self,
        (bit, continues): (u8, bool),
        (origin, text): (Origin<'p>, &str),
        meter: &mut Meter,
    ) -> Result<Vec<Stirred>> {
        let place = self.others.len() as u32;
        self.others.push(Other { bit, origin, text: text.into(), continues });
        self.search(text, meter, |sighting| {
            if bit >= FOR_ALL && sighting.bits & bit == 0 {
                sighting.first[usize::from(bit == CONTENT)] = place;
            }
            sighting.bits |= bit;
        })
    }

    fn search(&mut self, text: &str, meter: &mut Meter, note: impl Fn(&mut Sighting)) -> Result<Vec<Stirred>> {
        meter.allocate(128 + text.len())?;
        let lower = lower_case(text, meter)?;
        meter.charge(self.searches.len())?;
        let mut stirred = Vec::new();
        for (number, (book, searches)) in self.searches.iter_mut().enumerate() {
            for (search, text) in searches.iter_mut().zip([&lower, text]) {
                let Some(Search { index, sightings }) = search else { continue };
                index.search(text, meter, |term, is_whole| {
                    let known = sightings[term];
                    sightings[term][..1 + usize::from(is_whole)].iter_mut().for_each(&note);
                    if sightings[term] != known {
                        let entries = index.words_of(term).iter().map(|&word| book.words[word as usize].1 as usize);
                        stirred.extend(entries.map(|entry| (number, entry)));
                    }
                })?;
            }
        }
        meter.release(lower.len());
        meter.allocate(2 * size_of_val(&stirred[..])).map(|()| stirred)
    }

    /// The first piece in reach that has a word of a book's index.
    #[inline]
    pub fn find_word(
        &self,
        (book, word): (usize, u32),
        is_case_sensitive: bool,
        is_whole: bool,
        reach: Reach,
    ) -> Option<Piece> {
        let search = self.searches[book].1[usize::from(is_case_sensitive)].as_ref()?;
        let Sighting { depth, bits, first } = search.sightings[search.index.term_of(word)][usize::from(is_whole)];
        match bits & reach.bits {
            _ if depth != u32::MAX && (depth as usize) < reach.depth => Some(Piece::Message(depth)),
            seen if seen == 0 || reach.depth == 0 => None,
            CONTENT => Some(Piece::Other(first[1])),
            seen if seen % FOR_ALL == 0 => Some(Piece::Other(first[0])),
            seen => self.others.iter().position(|other| other.bit & seen != 0).map(|at| Piece::Other(at as u32)),
        }
    }

    pub fn origin_of(&self, piece: Piece) -> Option<Origin<'p>> {
        match piece {
            Piece::Message(depth) => self.messages.get(depth as usize).map(|(origin, _, _)| *origin),
            Piece::Other(at) => self.others.get(at as usize).map(|other| other.origin),
        }
    }

    pub fn joined(&mut self, reach: Reach, is_lower: bool, meter: &mut Meter) -> Result<&Joined> {
        let joined = self.joined.entry((reach, is_lower)).or_default();
        meter.charge(4 + self.others.len() - joined.others)?;
        if reach.depth == 0 {
            return Ok(joined);
        }
        if joined.text.is_empty() {
            meter.allocate(128)?;
            joined.text.push('\u{1}');
            for (depth, (_, text, _)) in (0..).zip(&self.messages).take(reach.depth) {
                joined.push(Piece::Message(depth), (text, false), is_lower, meter)?;
            }
        }
        for at in joined.others..self.others.len() {
            let Other { bit, text, continues, .. } = &self.others[at];
            if bit & reach.bits != 0 {
                joined.push(Piece::Other(at as u32), (text, *continues), is_lower, meter)?;
            }
        }
        joined.others = self.others.len();
        Ok(joined)
    }

    /// Frees the joined texts, whose reaches have passed.
    pub fn forget_joined(&mut self, meter: &mut Meter) {
        for (_, joined) in self.joined.drain() {
            meter.release(joined.text.len() + 64 * joined.starts.len());
        }
    }
}

/// Its length has been paid for.
pub(super) fn lower_case(text: &str, meter: &mut Meter) -> Result<String> {
    let mut lower = String::with_capacity(text.len().min(meter.memory_left()));
    crate::semantics::text::write_lower(&mut Writer::new(&mut lower, meter), text).map(|()| lower)
}
