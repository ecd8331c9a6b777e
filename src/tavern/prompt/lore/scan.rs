//! The text that keys are looked for in.
//!
//! It is made of pieces, and each entry sees some of them. Every piece is searched once for all the plain keys of a book,
//! and what is kept for each key is where it was found. Only for other keys are the pieces joined.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::base::meter::{Meter, Writer};
use crate::semantics::words::WordIndex;
use crate::tavern::files::Book;

/// The bit, beside those of an entry's further texts, for the pieces that every entry sees.
const FOR_ALL: u8 = 1 << 7;

/// What an entry sees: how many messages, and which further texts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reach {
    pub depth: usize,
    pub further_texts: u8,
}

#[derive(Clone, Copy)]
enum Place {
    /// By its depth.
    Message(usize),
    /// By its bit.
    Other(u8),
}

impl Reach {
    fn has(self, place: Place) -> bool {
        match place {
            Place::Message(depth) => depth < self.depth,
            Place::Other(bit) => self.depth > 0 && (self.further_texts | FOR_ALL) & bit != 0,
        }
    }
}

/// Where a key has been found: the least depth of a message, and the bits of the other pieces.
#[derive(Clone, Copy, PartialEq)]
struct Sighting {
    depth: u32,
    bits: u8,
}

struct Search<'p> {
    index: &'p WordIndex,
    /// For each term: anywhere, and as a whole word.
    sightings: Vec<[Sighting; 2]>,
}

#[derive(Default)]
pub(super) struct Scan<'p> {
    pieces: Vec<(Place, String)>,
    /// For each book: in lower case and as typed, if an entry needs that.
    searches: Vec<(&'p Book, [Option<Search<'p>>; 2])>,
    /// For each reach, in lower case and not: the text, and how many pieces it has been brought up to.
    joined: HashMap<(Reach, bool), (String, usize)>,
    /// The entries whose keys have been found in a new place, each as its book and its place there.
    pub stirred: Vec<(usize, usize)>,
}

impl<'p> Scan<'p> {
    /// `cases` says whether an entry needs the keys in lower case, and whether one needs them as typed. Books are added
    /// before any piece is.
    pub fn add_book(&mut self, book: &'p Book, cases: [bool; 2], meter: &mut Meter) -> Result<()> {
        let mut searches = [None, None];
        for is_case_sensitive in [false, true] {
            if cases[usize::from(is_case_sensitive)] && !book.words.is_empty() {
                let index = book.index(is_case_sensitive, meter)?;
                let sightings = vec![[Sighting { depth: u32::MAX, bits: 0 }; 2]; index.terms()];
                searches[usize::from(is_case_sensitive)] = Some(Search { index, sightings });
            }
        }
        self.searches.push((book, searches));
        Ok(())
    }

    /// These three are called in this order, with the newest message first.
    pub fn add_message(&mut self, depth: usize, text: &str, meter: &mut Meter) -> Result<()> {
        self.add(Place::Message(depth), text, meter)
    }

    pub fn add_further_text(&mut self, number: usize, text: &str, meter: &mut Meter) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.add(Place::Other(1 << number), text, meter) }
    }

    pub fn add_for_all(&mut self, text: &str, meter: &mut Meter) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.add(Place::Other(FOR_ALL), text, meter) }
    }

    fn add(&mut self, place: Place, text: &str, meter: &mut Meter) -> Result<()> {
        meter.allocate(64 + text.len())?;
        let lower = lower_case(text, meter)?;
        meter.charge(self.searches.len())?;
        for (number, (book, searches)) in self.searches.iter_mut().enumerate() {
            for (search, text) in searches.iter_mut().zip([&lower, text]) {
                let Some(Search { index, sightings }) = search else { continue };
                let before = self.stirred.len();
                index.search(text, meter, |term, is_whole| {
                    let known = sightings[term];
                    for sighting in &mut sightings[term][..1 + usize::from(is_whole)] {
                        match place {
                            Place::Message(depth) => sighting.depth = sighting.depth.min(depth as u32),
                            Place::Other(bit) => sighting.bits |= bit,
                        }
                    }
                    if sightings[term] != known {
                        let entries = index.words_of(term).iter().map(|&word| book.words[word as usize].1 as usize);
                        self.stirred.extend(entries.map(|entry| (number, entry)));
                    }
                })?;
                meter.charge(self.stirred.len() - before)?;
            }
        }
        meter.release(lower.len());
        self.pieces.push((place, text.into()));
        Ok(())
    }

    /// Whether a key of a book's index is in reach.
    pub fn has_word(&self, (book, word): (usize, u32), is_case_sensitive: bool, is_whole: bool, reach: Reach) -> bool {
        self.searches[book].1[usize::from(is_case_sensitive)].as_ref().is_some_and(|search| {
            let Sighting { depth, bits } = search.sightings[search.index.term_of(word)][usize::from(is_whole)];
            depth != u32::MAX && reach.has(Place::Message(depth as usize)) || reach.has(Place::Other(bits))
        })
    }

    /// All that is in reach. Each piece starts with U+0001, and LF joins them.
    pub fn text(&mut self, reach: Reach, is_lower: bool, meter: &mut Meter) -> Result<&str> {
        let (text, done) = self.joined.entry((reach, is_lower)).or_default();
        meter.charge(4 + self.pieces.len() - *done)?;
        if text.is_empty() && reach.depth > 0 {
            meter.allocate(128)?;
            text.push('\u{1}');
        }
        for (place, piece) in self.pieces[*done..].iter().filter(|(place, _)| reach.has(*place)) {
            let lower = if is_lower { Some(lower_case(piece, meter)?) } else { None };
            let mut out = Writer::new(text, meter);
            out.push_str(if let Place::Message(0) = place { "" } else { "\n\u{1}" })?;
            out.push_str(lower.as_ref().unwrap_or(piece))?;
            meter.release(lower.map_or(0, |lower| lower.len()));
        }
        *done = self.pieces.len();
        Ok(text)
    }
}

/// Its length has been paid for.
pub(super) fn lower_case(text: &str, meter: &mut Meter) -> Result<String> {
    let mut lower = String::with_capacity(text.len().min(meter.memory_left()));
    crate::semantics::text::write_lower(&mut Writer::new(&mut lower, meter), text).map(|()| lower)
}
