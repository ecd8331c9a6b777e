//! A chat with several characters.

use std::sync::Arc;

use crate::base::error::{Quoted, Result, error, fail};
use crate::base::limits::FILE_ITEMS;
use crate::data::Value;
use crate::tavern::files::{Card, CardField};
use crate::template::scene::JoinedText;

/// The characters of a group chat, for [`Chat::group`](crate::Chat::group). The speaker is `{{char}}`.
///
/// ```
/// use hognose::{Card, Chat, Engine, Group, Preset, Request};
///
/// let members = [Card::read(br#"{"name": "Odo"}"#)?, Card::read(br#"{"name": "Ilse"}"#)?];
/// let chat = Chat::new().group(&Group::new(members).speaker(1))?;
/// let preset = Preset::read(&std::fs::read("examples/preset.json")?)?;
/// let messages = Engine::new().respond(&Request::prompt(&preset, &chat)).messages().unwrap();
/// assert!(messages.to_string().contains("[Write the next reply only as Ilse.]"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Group {
    members: Vec<Card>,
    speaker: usize,
    muted: Vec<usize>,
    mode: usize,
    prefix: String,
    suffix: String,
}

impl Group {
    /// A group whose first member speaks.
    pub fn new(members: impl IntoIterator<Item = Card>) -> Self {
        let members = members.into_iter().collect();
        Self { members, speaker: 0, muted: Vec::new(), mode: 0, prefix: String::new(), suffix: String::new() }
    }

    /// Sets the member who speaks now, by index.
    pub fn speaker(self, speaker: usize) -> Self {
        Self { speaker, ..self }
    }

    /// Sets the members who are muted, by index.
    pub fn disabled_members(self, muted: impl IntoIterator<Item = usize>) -> Self {
        Self { muted: muted.into_iter().collect(), ..self }
    }

    /// In mode 0 only the speaker's card is used. Mode 1 joins the texts of the members who are not muted, and 2 of all.
    pub fn generation_mode(self, mode: usize) -> Self {
        Self { mode, ..self }
    }

    /// Sets what goes before and after each member's text, where those are joined.
    pub fn join_between(self, prefix: &str, suffix: &str) -> Self {
        Self { prefix: prefix.into(), suffix: suffix.into(), ..self }
    }

    /// Sets a member of a request's `group`, other than `members`. `null` changes nothing.
    ///
    /// # Errors
    /// A `RequestError`, if a group has no such member or it cannot have that value.
    pub fn set(mut self, name: &str, value: &Value) -> Result<Self> {
        let index = |value: &Value| {
            let index = value.as_i64().and_then(|index| usize::try_from(index).ok());
            index.ok_or_else(|| error!(Request, "'{name}' takes only integers that are not negative"))
        };
        let text = || value.as_str().map(String::from).ok_or_else(|| error!(Request, "'{name}' must be a string"));
        match name {
            _ if value.is_null() => {}
            "speaker" => self.speaker = index(value)?,
            "generation_mode" => self.mode = index(value)?,
            "generation_mode_join_prefix" => self.prefix = text()?,
            "generation_mode_join_suffix" => self.suffix = text()?,
            "disabled_members" => {
                let items = value.items().ok_or_else(|| error!(Request, "'{name}' must be a list of indexes"))?;
                self.muted = items.map(|item| index(&item)).collect::<Result<_>>()?;
            }
            _ => fail!(Request, "a group has no {}", Quoted(name)),
        }
        Ok(self)
    }
}

/// A field that is joined, its variables, and what `<FIELDNAME>` is for it.
const JOINED: [(CardField, &[&str], &str); 4] = [
    (CardField::Description, &["character_description"], "Description"),
    (CardField::Personality, &["character_personality"], "Personality"),
    (CardField::Scenario, &["scenario_description"], "Scenario"),
    (CardField::Examples, &["mes_examples_raw", "mes_examples"], "Example Messages"),
];

/// A group that has been checked, and what follows from it.
#[derive(Debug)]
pub(super) struct Cast {
    pub members: Vec<Card>,
    pub speaker: usize,
    /// The names of all, of those who are not muted, and of those less the speaker.
    pub lists: [Arc<str>; 3],
    /// The members whose depth prompts are placed.
    pub with_depth_prompts: Vec<usize>,
    pub joined: Vec<(CardField, &'static [&'static str], Arc<JoinedText>)>,
}

impl Cast {
    pub fn new(Group { members, speaker, muted, mode, prefix, suffix }: &Group) -> Result<Self> {
        if !(1..=FILE_ITEMS).contains(&members.len()) {
            fail!(Request, "a group needs from 1 to {FILE_ITEMS} members");
        } else if let Some(index) = muted.iter().chain([speaker]).find(|&&index| index >= members.len()) {
            fail!(Request, "the group has no member {index}; its last is {}", members.len() - 1);
        } else if *mode > 2 {
            fail!(Request, "a group's 'generation_mode' must be 0, 1 or 2");
        }
        let mut is_muted = vec![false; members.len()];
        muted.iter().for_each(|&index| is_muted[index] = true);
        let those =
            |is_wanted: &dyn Fn(usize) -> bool| (0..members.len()).filter(|&at| is_wanted(at)).collect::<Vec<_>>();
        let names = |indexes: Vec<usize>| indexes.iter().map(|&at| members[at].name()).collect::<Vec<_>>().join(", ");
        let lists = [those(&|_| true), those(&|at| !is_muted[at]), those(&|at| !is_muted[at] && at != *speaker)];
        let contributors = those(&|at| *mode == 2 || at == *speaker || !is_muted[at]);
        let name_of = |at: usize| Arc::clone(&members[at].text(CardField::Name).text);
        let mut joined = Vec::new();
        for (field, variables, title) in JOINED.into_iter().filter(|_| *mode > 0) {
            let mut texts = Vec::new();
            for &at in &contributors {
                let text = &members[at].text(field).text;
                let opener =
                    if field == CardField::Examples && !text.starts_with("<START>") { "<START>\n" } else { "" };
                if !text.is_empty() {
                    texts.push((name_of(at), with_title(&[opener, text].concat(), title)));
                }
            }
            let (prefix, suffix) = (with_title(prefix, title), with_title(suffix, title));
            joined.push((field, variables, Arc::new(JoinedText { texts, prefix, suffix, speaker: name_of(*speaker) })));
        }
        Ok(Self {
            members: members.clone(),
            speaker: *speaker,
            lists: lists.map(|indexes| names(indexes).into()),
            with_depth_prompts: those(&|at| at == *speaker || *mode > 0 && !is_muted[at]),
            joined,
        })
    }

    /// The names of the members beside the speaker.
    pub fn others(&self) -> impl Iterator<Item = &str> {
        self.members.iter().enumerate().filter(|&(at, _)| at != self.speaker).map(|(_, card)| card.name())
    }
}

fn with_title(text: &str, title: &str) -> Arc<str> {
    const MARK: &str = "<fieldname>";
    let (mut filled, mut done) = (String::new(), 0);
    for (at, _) in text.to_ascii_lowercase().match_indices(MARK) {
        filled.push_str(&text[done..at]);
        filled.push_str(title);
        done = at + MARK.len();
    }
    filled.push_str(&text[done..]);
    filled.replace('\r', "").into()
}
