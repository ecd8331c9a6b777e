//! Which item `{{pick}}` takes in a chat that has an id. It is the one that SillyTavern takes.

/// The public-domain hash cyrb53, of a text's UTF-16 units.
pub(crate) fn cyrb53(text: &str) -> u64 {
    let (mut low, mut high) = (0xdead_beef_u32, 0x41c6_ce57_u32);
    for unit in text.encode_utf16().map(u32::from) {
        low = (low ^ unit).wrapping_mul(2_654_435_761);
        high = (high ^ unit).wrapping_mul(1_597_334_677);
    }
    let mix = |a: u32, b: u32| (a ^ a >> 16).wrapping_mul(2_246_822_507) ^ (b ^ b >> 13).wrapping_mul(3_266_489_909);
    low = mix(low, high);
    high = mix(high, low);
    u64::from(high & 0x1f_ffff) << 32 | u64::from(low)
}

/// What the picks of one chat depend on.
pub(crate) struct ChatPicks {
    chat_hash: i64,
    reroll: i64,
    /// The last text that picked, so that one with many picks is read once.
    last: Place,
}

#[derive(Default)]
struct Place {
    /// The fingerprint and the length of a text.
    text: Option<(u64, usize)>,
    hash: u64,
    bytes: usize,
    units: usize,
}

impl ChatPicks {
    pub fn new(chat_hash: i64, reroll: i64) -> Self {
        Self { chat_hash, reroll, last: Place::default() }
    }

    /// Gives an index below `count` for the macro at `offset` in `text`, and how many bytes it had to read.
    pub(super) fn draw(&mut self, (text, fingerprint): (&str, u64), offset: usize, count: usize) -> (usize, usize) {
        let mut read = 0;
        if self.last.text != Some((fingerprint, text.len())) {
            self.last = Place { text: Some((fingerprint, text.len())), hash: cyrb53(text), bytes: 0, units: 0 };
            read += text.len();
        }
        let units_in = |from: usize, to: usize| text.get(from..to).map_or(0, |part| part.encode_utf16().count());
        let Place { hash, bytes, units, .. } = &mut self.last;
        *units = (*units + units_in(*bytes, offset)).saturating_sub(units_in(offset, *bytes));
        read += offset.abs_diff(std::mem::replace(bytes, offset));
        let reroll = if self.reroll == 0 { String::new() } else { format!("-{}", self.reroll) };
        let seed = cyrb53(&format!("{}-{hash}-{units}{reroll}", self.chat_hash));
        let index = (first_number(seed.to_string().as_bytes()) * count as f64) as usize;
        (index.min(count.saturating_sub(1)), read)
    }
}

/// The first number of the generator `seedrandom`, which takes it from RC4 after that has given 256 bytes.
fn first_number(key: &[u8]) -> f64 {
    let mut state: [u8; 256] = std::array::from_fn(|at| at as u8);
    let mut other = 0_u8;
    for (at, &byte) in key.iter().cycle().take(256).enumerate() {
        other = other.wrapping_add(state[at]).wrapping_add(byte);
        state.swap(at, other.into());
    }
    let (mut at, mut other) = (0_u8, 0_u8);
    let mut next = || {
        at = at.wrapping_add(1);
        other = other.wrapping_add(state[usize::from(at)]);
        state.swap(at.into(), other.into());
        state[usize::from(state[usize::from(at)].wrapping_add(state[usize::from(other)]))]
    };
    for _ in 0..256 {
        next();
    }
    // The bytes are the digits of a fraction, of which the first 53 significant bits count.
    let (mut digits, mut scale) = (0_u64, 1.0);
    while digits < 1 << 52 {
        digits = digits << 8 | u64::from(next());
        scale /= 256.0;
    }
    let surplus = 64 - 53 - digits.leading_zeros();
    (digits >> surplus << surplus) as f64 * scale
}
