//! Regex scripts.

use std::sync::Arc;

use super::fields::{self, holds, loose_text, number};
use super::switches::switch;
use super::typed::Typed;
use crate::base::error::{Result, fail};
use crate::base::platform::HashSet;
use crate::data::Value;
use crate::regex::Flags;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Timing {
    /// It changes a greeting, an input or a reply as that joins the history.
    Storing,
    /// It changes what is sent.
    Prompt,
    /// It changes what is shown.
    Display,
}

/// The kinds of text that a script can be for, by their numbers in `placement`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement {
    User = 1,
    OtherMessage = 2,
    Narrator = 3,
    Lore = 5,
    Reasoning = 6,
}

/// What becomes of the macros in a script's pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Substitution {
    None,
    Raw,
    Escaped,
}

/// A part of a replacement.
#[derive(Debug)]
pub(crate) enum Insert {
    Text(Typed),
    Group(usize),
    Named(Box<str>),
}

#[derive(Debug)]
pub(crate) struct Script {
    pub identifier: String,
    pub name: String,
    is_for_prompts: bool,
    is_for_display: bool,
    /// A bit for each number in `placement`.
    placements: u8,
    depths: (f64, f64),
    pub find: Typed,
    pub substitution: Substitution,
    pub replacement: Vec<Insert>,
    /// The replacement as it was typed.
    pub replacement_text: Typed,
    pub trims: Vec<Typed>,
}

impl Script {
    fn new(json: &Value, place: usize) -> Result<Self> {
        let numbers = fields::loose_list(json, "placement")?;
        let numbers = numbers.iter().filter_map(fields::as_number).filter(|number| (0.0..8.0).contains(number));
        let bound = |name| number(json, name).filter(|&depth| depth >= 0.0);
        let (name, replacement) = (loose_text(json, "scriptName"), loose_text(json, "replaceString"));
        let trims = fields::loose_list(json, "trimStrings")?;
        Ok(Self {
            identifier: Some(loose_text(json, "id")).filter(|id| !id.is_empty()).unwrap_or_else(|| place.to_string()),
            name: if name.trim().is_empty() { format!("script {}", place + 1) } else { name },
            is_for_prompts: holds(json, "promptOnly"),
            is_for_display: holds(json, "markdownOnly"),
            placements: numbers.fold(0, |bits, number| bits | 1 << number as u8),
            depths: (bound("minDepth").unwrap_or(f64::NEG_INFINITY), bound("maxDepth").unwrap_or(f64::INFINITY)),
            find: Typed::new(&loose_text(json, "findRegex")),
            substitution: match number(json, "substituteRegex") {
                Some(2.0) => Substitution::Escaped,
                Some(1.0) => Substitution::Raw,
                _ if fields::flag(json, "substituteRegex") == Some(true) => Substitution::Raw,
                _ => Substitution::None,
            },
            replacement: inserts(&replacement)?,
            replacement_text: Typed::new(&replacement),
            trims: trims.iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).map(Typed::new).collect(),
        })
    }

    #[inline]
    pub fn applies_at(&self, timing: Timing) -> bool {
        match timing {
            Timing::Storing => !self.is_for_prompts && !self.is_for_display,
            Timing::Prompt => self.is_for_prompts,
            Timing::Display => self.is_for_display,
        }
    }

    /// Text that has no depth is within any bounds. A message that is being continued has the depth -1.
    #[inline]
    pub fn is_for(&self, placement: Placement, depth: Option<isize>) -> bool {
        self.placements >> placement as u8 & 1 == 1
            && depth.is_none_or(|depth| (self.depths.0..=self.depths.1).contains(&(depth as f64)))
    }
}

/// The pattern and the flags of a `findRegex`.
pub(crate) fn pattern_and_flags(find: &str) -> (&str, Flags) {
    let line = find.split(['\n', '\r', '\u{2028}', '\u{2029}']).find(|line| !line.is_empty()).unwrap_or_default();
    let between_slashes = || {
        let (pattern, after) = line.strip_prefix('/')?.rsplit_once('/')?;
        let letters = &after[..after.bytes().take_while(u8::is_ascii_alphabetic).count()];
        Some((pattern, Flags::of(letters).filter(|flags| !flags.is_sticky && !pattern.is_empty())?))
    };
    between_slashes().unwrap_or((line, Flags::default()))
}

fn inserts(replacement: &str) -> Result<Vec<Insert>> {
    const MATCH: &str = "{{match}}";
    let (mut inserts, mut done, last_closer) = (Vec::new(), 0, replacement.rfind('>'));
    for at in memchr::memchr2_iter(b'$', b'{', replacement.as_bytes()) {
        let rest = &replacement[at..];
        let (insert, len) = match rest.as_bytes() {
            _ if at < done => continue,
            [b'$', b'0'..=b'9', ..] => {
                let len = 1 + rest[1..].bytes().take_while(u8::is_ascii_digit).count();
                (Insert::Group(rest[1..len].parse().unwrap_or(usize::MAX)), len)
            }
            [b'$', b'<', ..]
                if last_closer > Some(at)
                    && let Some(end @ 3..) = rest.find('>') =>
            {
                (Insert::Named(rest[2..end].into()), end + 1)
            }
            _ if rest.get(..MATCH.len()).is_some_and(|start| start.eq_ignore_ascii_case(MATCH)) => {
                (Insert::Group(0), MATCH.len())
            }
            _ => continue,
        };
        inserts.extend((done < at).then(|| Insert::Text(Typed::new(&replacement[done..at]))));
        inserts.push(insert);
        fields::check_count(inserts.len(), "replaceString")?;
        done = at + len;
    }
    inserts.extend((done < replacement.len()).then(|| Insert::Text(Typed::new(&replacement[done..]))));
    Ok(inserts)
}

/// SillyTavern's regex scripts, for [`Chat::regex_scripts`](crate::Chat::regex_scripts). A clone is cheap, and is switched
/// apart from the original.
///
/// ```
/// let mut scripts = hognose::RegexScripts::read(br#"{"scriptName": "No asides", "findRegex": "/\\(.*?\\)/g"}"#)?;
/// scripts.switch("No asides", false)?;
/// assert_eq!(scripts.scripts().collect::<Vec<_>>(), [("0", "No asides", false)]);
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RegexScripts {
    pub(crate) all: Arc<[Script]>,
    pub(crate) enabled: Vec<bool>,
}

impl RegexScripts {
    /// Reads a file of one script, or of a list of them. One whose pattern is bad is no error, and does nothing.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or holds something else.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_value(&super::json(bytes)?)
    }

    /// As [`read`](Self::read), from the file's JSON.
    ///
    /// # Errors
    /// As `read`.
    pub fn from_value(json: &Value) -> Result<Self> {
        let listed = if json.items().is_some() {
            fields::items(Some(json.clone()), "regex_scripts")?
        } else {
            vec![json.clone()]
        };
        match listed.iter().position(|script| script.get("findRegex").is_none()) {
            Some(at) if json.items().is_some() => fail!(Request, "not regex scripts: item {at} has no 'findRegex'"),
            Some(_) => {
                fail!(Request, "not a regex script: {}", super::what_it_is(json).unwrap_or("it has no 'findRegex'"))
            }
            None => Self::of(&listed),
        }
    }

    pub(super) fn is_meant(json: &Value) -> bool {
        let first = json.items().and_then(|mut items| items.next());
        first.as_ref().unwrap_or(json).get("findRegex").is_some()
    }

    /// Those in a preset or a card.
    pub(super) fn embedded(list: Option<Value>) -> Result<Self> {
        Self::of(&fields::items(list, "regex_scripts")?)
    }

    fn of(listed: &[Value]) -> Result<Self> {
        let (mut all, mut parts) = (Vec::new(), 0);
        let mut identifiers = HashSet::default();
        for (place, json) in listed.iter().enumerate() {
            let mut script = Script::new(json, place)?;
            if !identifiers.insert(script.identifier.clone()) {
                script.identifier = format!("{}#{place}", script.identifier);
            }
            parts += script.replacement.len() + script.trims.len();
            fields::check_count(parts, "regex_scripts")?;
            all.push(script);
        }
        Ok(Self { all: all.into(), enabled: listed.iter().map(|json| !holds(json, "disabled")).collect() })
    }

    /// The identifier and the name of each script, and whether it is on.
    pub fn scripts(&self) -> impl ExactSizeIterator<Item = (&str, &str, bool)> {
        self.all.iter().zip(&self.enabled).map(|(script, &is_on)| (&*script.identifier, &*script.name, is_on))
    }

    /// Switches on or off the script that has this identifier, or else all that have this name.
    ///
    /// # Errors
    /// A `RequestError`, if there is no such script.
    pub fn switch(&mut self, script: &str, on: bool) -> Result<()> {
        let names = self.all.iter().map(|known| (&*known.identifier, &*known.name));
        switch(names, &mut self.enabled, (script, on), "there is no regex script")
    }
}
