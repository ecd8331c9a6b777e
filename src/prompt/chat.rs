//! Who is talking, and what has been said.

use std::sync::{Arc, LazyLock};

use super::history::History;
use crate::data::{Changes, Key, Val, Value, Variables};
use crate::error::Result;
use crate::files::{Card, CardField};
use crate::heap::Heap;
use crate::meter::Meter;
use crate::store::Supply;
use crate::verbatim::Verbatim;

/// Something that a chat knows.
#[derive(Clone, Copy)]
enum Fact {
    User,
    Card(CardField),
    /// An index into [`History::last`].
    Last(usize),
    AllText,
    LastId,
    Count,
    UserCount,
}

/// The variables that a chat fills, in their order.
const VARIABLES: [(&str, Fact); 17] = [
    ("user_name", Fact::User),
    ("character_name", Fact::Card(CardField::Name)),
    ("character_description", Fact::Card(CardField::Description)),
    ("character_personality", Fact::Card(CardField::Personality)),
    ("scenario_description", Fact::Card(CardField::Scenario)),
    ("mes_examples", Fact::Card(CardField::Examples)),
    ("mes_examples_raw", Fact::Card(CardField::Examples)),
    ("char_prompt", Fact::Card(CardField::SystemPrompt)),
    ("char_instruction", Fact::Card(CardField::Instructions)),
    ("char_first_message", Fact::Card(CardField::Greeting)),
    ("chat_last_message", Fact::Last(0)),
    ("chat_last_user_message", Fact::Last(1)),
    ("chat_last_assistant_message", Fact::Last(2)),
    ("chat_history_text", Fact::AllText),
    ("last_message_id", Fact::LastId),
    ("chat_message_count", Fact::Count),
    ("chat_user_message_count", Fact::UserCount),
];

/// What is worked out from [`VARIABLES`] once.
struct Prepared {
    keys: [Key<'static>; VARIABLES.len()],
    chat_text: Verbatim,
    default_user: Arc<str>,
}

static PREPARED: LazyLock<Prepared> = LazyLock::new(|| {
    let mut chat_text = Verbatim::default();
    for (name, fact) in VARIABLES {
        if let Fact::Last(_) | Fact::AllText = fact {
            chat_text.add(name);
        }
    }
    Prepared { keys: VARIABLES.map(|(name, _)| Key::new(name)), chat_text, default_user: "User".into() }
});

/// The value of a fact.
enum Known<'c> {
    Text(&'c Arc<str>),
    Number(usize),
}

/// A card, a user's name and a history, for [`Request::chat`](crate::Request::chat).
///
/// They fill the variables that macros such as `{{char}}` and `{{lastMessage}}` read. A variable that the request
/// gives wins over the card and the history. The history's text is data, and runs no macros. A clone is cheap.
///
/// ```
/// use hognose::{Chat, Engine, Request, Value};
///
/// let history = Value::from_json(r#"[{"role": "user", "content": "{{roll:d6}}"}]"#)?;
/// let chat = Chat::new().user("Mara").history(&history)?;
/// let response = Engine::new().respond(&Request::text("{{user}} said {{lastMessage}}").chat(&chat));
/// assert_eq!(response.text(), "Mara said {{roll:d6}}");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Chat(Arc<Parts>);

#[derive(Clone, Debug, Default)]
struct Parts {
    card: Option<Card>,
    user: Option<Arc<str>>,
    /// It has at least one message.
    history: Option<Arc<History>>,
}

impl Chat {
    /// A chat with no card and no messages, whose user is the variable `user_name`, or else `User`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the character.
    pub fn card(mut self, card: &Card) -> Self {
        Arc::make_mut(&mut self.0).card = Some(card.clone());
        self
    }

    /// Sets the user's name.
    pub fn user(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).user = Some(name.into());
        self
    }

    /// Sets the messages so far. A preset sends them with all their fields, unchanged.
    ///
    /// # Errors
    /// A `RequestError`, unless it is a list of objects that each have a `role`.
    pub fn history(mut self, messages: &Value) -> Result<Self> {
        let history = History::new(messages)?;
        Arc::make_mut(&mut self.0).history = (!history.all().is_empty()).then(|| history.into());
        Ok(self)
    }

    pub(crate) fn has_card(&self) -> bool {
        self.0.card.is_some()
    }

    pub(super) fn messages(&self) -> Option<&Arc<History>> {
        self.0.history.as_ref()
    }

    /// Text that is empty fills no variable, unless it is the user's name.
    #[inline]
    fn known(&self, fact: Fact) -> Option<Known<'_>> {
        let Parts { card, user, history } = &*self.0;
        let text = match fact {
            Fact::User => return Some(Known::Text(user.as_ref().unwrap_or_else(|| &PREPARED.default_user))),
            Fact::Card(field) => card.as_ref()?.text(field),
            Fact::Last(which) => history.as_ref()?.last[which].as_ref()?,
            Fact::AllText => history.as_ref()?.all_text(),
            Fact::LastId => return Some(Known::Number(history.as_ref()?.all().len() - 1)),
            Fact::Count => return Some(Known::Number(history.as_ref()?.all().len())),
            Fact::UserCount => return Some(Known::Number(history.as_ref()?.user_count)),
        };
        (!text.is_empty()).then_some(Known::Text(text))
    }

    #[inline]
    fn variable(&self, name: Key) -> Option<Known<'_>> {
        let is_named = |key: &Key| key.hash == name.hash && name.is(|| Some(key.text.as_bytes()));
        self.known(VARIABLES[PREPARED.keys.iter().position(is_named)?].1)
    }

    /// Whether this chat fills the variable of this name, beside `given`.
    fn fills(&self, name: &str, given: &Variables) -> bool {
        let key = Key::new(name);
        self.preferred() == Some(key.hash) || given.document().entry(given.table(), key).is_none()
    }

    /// The text that this chat fills a variable with, beside `given`.
    pub(super) fn text(&self, name: &str, given: &Variables) -> Option<&Arc<str>> {
        match self.fills(name, given).then(|| self.variable(Key::new(name)))? {
            Some(Known::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// `given`, with all that this chat adds to it.
    pub(crate) fn variables(&self, given: &Variables) -> Variables {
        let written = Value::build(|builder| {
            for (name, fact) in VARIABLES.into_iter().filter(|(name, _)| self.fills(name, given)) {
                match self.known(fact) {
                    Some(Known::Text(text)) => builder.push_text(name, text),
                    Some(Known::Number(number)) => builder.push_entry(name, Val::Int(number as i64)),
                    None => {}
                }
            }
            builder.dict(0)
        });
        given.merged(&Changes { written: written.try_into().unwrap_or_default(), removed: None })
    }
}

impl Supply for Chat {
    fn fetch(&self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        Ok(match self.variable(name) {
            Some(Known::Text(text)) => Some(Val::Str(heap.share(text, meter)?)),
            Some(Known::Number(number)) => Some(Val::Int(number as i64)),
            None => None,
        })
    }

    fn names(&self) -> Vec<&str> {
        VARIABLES.iter().map(|&(name, _)| name).collect()
    }

    fn preferred(&self) -> Option<u64> {
        self.0.user.as_ref().map(|_| PREPARED.keys[0].hash)
    }

    fn verbatim(&self) -> Option<&Verbatim> {
        self.0.history.as_ref().map(|_| &PREPARED.chat_text)
    }
}
