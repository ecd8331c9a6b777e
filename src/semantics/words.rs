//! Looking for many short texts at once, in time that does not grow with their number.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input};

use crate::base::error::{Result, error};
use crate::base::meter::Meter;
use crate::base::platform::HashMap;

#[derive(Debug)]
pub(crate) struct WordIndex {
    automaton: AhoCorasick,
    /// Words that are equal are one term.
    term_of_word: Vec<u32>,
    words_of_term: Vec<Vec<u32>>,
}

/// The states this near the start have a row for every byte.
const DENSE_DEPTH: usize = 2;

/// The most that an index of some words takes to build.
#[derive(Debug)]
pub(crate) struct IndexPrice {
    instructions: usize,
    bytes: usize,
}

impl IndexPrice {
    /// There is a state for each beginning of a word, and it lists the words that end there, each of another length.
    pub fn of(mut words: Vec<&str>) -> Self {
        words.sort_unstable();
        let lengths = words.iter().fold(0_u128, |bits, word| bits | 1 << word.len());
        let mut price = Self { instructions: 0, bytes: 8192 };
        let mut previous = "";
        for word in words {
            let shared = word.bytes().zip(previous.bytes()).take_while(|(a, b)| a == b).count();
            for len in shared + 1..=word.len() {
                let endings = (lengths & ((2 << len) - 1)).count_ones() as usize;
                price.bytes += 128 + 24 * endings + if len <= DENSE_DEPTH { 3072 } else { 0 };
            }
            price.bytes += 192 + 4 * word.len();
            price.instructions += 8 * word.len();
            previous = word;
        }
        price
    }

    /// It is paid whether or not the index is there already.
    pub fn pay(&self, meter: &mut Meter) -> Result<()> {
        meter.hold(self.bytes)?;
        meter.charge(self.instructions)
    }
}

impl WordIndex {
    /// The automaton grows with how many words end inside another, so their length is bounded.
    pub const LONGEST_WORD: usize = 64;

    pub fn new(words: impl Iterator<Item = String>) -> Result<Self> {
        let (mut terms, mut numbers) = (Vec::new(), HashMap::default());
        let (mut term_of_word, mut words_of_term) = (Vec::new(), Vec::<Vec<u32>>::new());
        for (number, word) in (0..).zip(words) {
            let term = *numbers.entry(word).or_insert_with_key(|word| {
                terms.push(word.clone());
                words_of_term.push(Vec::new());
                terms.len() - 1
            });
            term_of_word.push(term as u32);
            words_of_term[term].push(number);
        }
        let mut builder = AhoCorasick::builder();
        let built =
            builder.kind(Some(AhoCorasickKind::ContiguousNFA)).dense_depth(DENSE_DEPTH).prefilter(false).build(terms);
        let automaton = built.map_err(|cause| error!(Limit, "the keys cannot be indexed: {cause}"))?;
        Ok(Self { automaton, term_of_word, words_of_term })
    }

    pub fn terms(&self) -> usize {
        self.words_of_term.len()
    }

    pub fn term_of(&self, word: u32) -> usize {
        self.term_of_word[word as usize] as usize
    }

    pub fn words_of(&self, term: usize) -> &[u32] {
        &self.words_of_term[term]
    }

    /// Tells `found` of each term in `text` at least once, with whether it stands as a whole word there.
    pub fn search(&self, text: &str, meter: &mut Meter, mut found: impl FnMut(usize, bool)) -> Result<()> {
        const STRETCH: usize = 32 << 10;
        for start in (0..text.len()).step_by(STRETCH) {
            // A word may have grown by half in lower case.
            let stretch = start..text.len().min(start + STRETCH + 2 * Self::LONGEST_WORD);
            meter.charge(4 + stretch.len() / 2)?;
            for place in self.automaton.find_overlapping_iter(Input::new(text).span(stretch)) {
                meter.charge(1)?;
                found(place.pattern().as_usize(), is_whole_word(text, place.range()));
            }
        }
        Ok(())
    }
}

/// Whether this part of `text` touches none of `A-Za-z0-9_`.
pub(crate) fn is_whole_word(text: &str, part: std::ops::Range<usize>) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    !text.as_bytes()[..part.start].last().is_some_and(is_word) && !text.as_bytes().get(part.end).is_some_and(is_word)
}
