//! The variables that a chat fills, which macros such as `{{char}}` print.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::chat::Chat;
use super::origin::Origin;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::data::{Key, Val};
use crate::runtime::heap::Heap;
use crate::runtime::store::Supply;
use crate::tavern::files::CardField;
use crate::template::GREETING;

/// Something that a chat knows.
#[derive(Clone, Copy)]
enum Fact {
    User,
    Persona,
    Card(CardField),
    Greeting(usize),
    /// An index into [`History::last`].
    Last(usize),
    AllText,
    LastId,
    Count,
    UserCount,
    Note,
    Swipes,
    ShownSwipe,
    FirstIncluded,
    AllIds,
    /// The input, in a turn that does not send it.
    UnsentInput,
    /// An index into the lists of a group's names.
    Members(usize),
    ReasoningPrefix,
    ReasoningSuffix,
    ReasoningSeparator,
}

/// The variables for the last message, the user's last, and the assistant's last.
pub(super) const LAST_MESSAGES: [&str; 3] =
    ["chat_last_message", "chat_last_user_message", "chat_last_assistant_message"];

/// The variables that a chat fills. A copy of the whole table holds the first [`LISTED`] of them, in this order.
const VARIABLES: [(&str, Fact); 33] = [
    ("user_name", Fact::User),
    ("character_name", Fact::Card(CardField::Name)),
    ("character_description", Fact::Card(CardField::Description)),
    ("character_personality", Fact::Card(CardField::Personality)),
    ("scenario_description", Fact::Card(CardField::Scenario)),
    ("mes_examples", Fact::Card(CardField::Examples)),
    ("mes_examples_raw", Fact::Card(CardField::Examples)),
    ("char_prompt", Fact::Card(CardField::SystemPrompt)),
    ("char_instruction", Fact::Card(CardField::Instructions)),
    (GREETING, Fact::Greeting(0)),
    (LAST_MESSAGES[0], Fact::Last(0)),
    (LAST_MESSAGES[1], Fact::Last(1)),
    (LAST_MESSAGES[2], Fact::Last(2)),
    ("chat_history_text", Fact::AllText),
    ("last_message_id", Fact::LastId),
    ("chat_message_count", Fact::Count),
    ("chat_user_message_count", Fact::UserCount),
    ("persona_description", Fact::Persona),
    ("char_depth_prompt", Fact::Card(CardField::DepthPrompt)),
    ("creator_notes", Fact::Card(CardField::CreatorNotes)),
    ("char_version", Fact::Card(CardField::Version)),
    ("authors_note", Fact::Note),
    ("last_swipe_id", Fact::Swipes),
    ("current_swipe_id", Fact::ShownSwipe),
    ("first_included_message_id", Fact::FirstIncluded),
    ("all_chat_range", Fact::AllIds),
    ("user_input_text", Fact::UnsentInput),
    ("group_members", Fact::Members(0)),
    ("group_not_muted", Fact::Members(1)),
    ("group_others", Fact::Members(2)),
    ("reasoning_prefix", Fact::ReasoningPrefix),
    ("reasoning_suffix", Fact::ReasoningSuffix),
    ("reasoning_separator", Fact::ReasoningSeparator),
];
const LISTED: usize = 18;

/// What is worked out from [`VARIABLES`] once.
struct Constants {
    keys: [Key<'static>; VARIABLES.len()],
    /// Those of the variables that are data. Every read of a variable asks.
    data_keys: Vec<Key<'static>>,
    default_user: Arc<str>,
}

fn constants() -> &'static Constants {
    static ONE: OnceBox<Constants> = OnceBox::new();
    ONE.get_or_init(|| Box::new(work_out()))
}

fn work_out() -> Constants {
    let is_data = |fact: &Fact| matches!(fact, Fact::User | Fact::Last(_) | Fact::AllText | Fact::UnsentInput);
    Constants {
        keys: VARIABLES.map(|(name, _)| Key::new(name)),
        data_keys: VARIABLES.iter().filter(|(_, fact)| is_data(fact)).map(|(name, _)| Key::new(name)).collect(),
        default_user: "User".into(),
    }
}

fn place_of(name: Key, keys: &[Key]) -> Option<usize> {
    keys.iter().position(|key| key.hash == name.hash && name.is(|| Some(key.text.as_bytes())))
}

fn fact_named(name: Key) -> Option<Fact> {
    match place_of(name, &constants().keys) {
        Some(at) => Some(VARIABLES[at].1),
        None => Some(Fact::Greeting(name.name().strip_prefix(GREETING)?.strip_prefix('_')?.parse().ok()?)),
    }
}

/// The text that a variable holds, if it is one that could be sent by itself. `last` are those of [`LAST_MESSAGES`].
pub(super) fn origin_of<'p>(variable: &str, last: [Option<Origin<'p>>; 3]) -> Option<Origin<'p>> {
    match fact_named(Key::new(variable))? {
        Fact::Card(CardField::Name | CardField::Version) => None,
        Fact::Card(field) => Some(Origin::Card(field)),
        Fact::Greeting(number) => Some(Origin::Greeting(number)),
        Fact::Persona => Some(Origin::Persona),
        Fact::Note => Some(Origin::Note),
        Fact::UnsentInput => Some(Origin::Input),
        Fact::Last(which) => last[which],
        _ => None,
    }
}

/// The value of a fact.
enum Known<'c> {
    Text(&'c Arc<str>),
    Number(usize),
    /// From 0 to this number.
    Range(usize),
}

impl Chat {
    /// Text that is empty fills no variable, unless it is the user's name or a list of members.
    #[inline]
    fn known(&self, fact: Fact) -> Option<Known<'_>> {
        let history = self.stored_history();
        let text = match fact {
            Fact::User => return Some(Known::Text(self.user_name().unwrap_or_else(|| &constants().default_user))),
            Fact::Members(which) => return Some(Known::Text(&self.cast()?.lists[which])),
            Fact::UnsentInput => self.turn().input.as_ref().filter(|_| !self.turn().turn_type.sends_input())?,
            Fact::ReasoningPrefix => &self.settings().reasoning.prefix.text,
            Fact::ReasoningSuffix => &self.settings().reasoning.suffix.text,
            Fact::ReasoningSeparator => &self.settings().reasoning.separator.text,
            Fact::Persona => &self.personas()[1]?.text,
            Fact::Card(field) => &self.card_text(field)?.text,
            Fact::Greeting(number) => &self.own_card()?.all_greetings().get(number)?.stripped.text,
            Fact::Note => &self.settings().note.text.text,
            Fact::Last(which) => history?.last[which].as_ref()?,
            Fact::AllText => history?.all_text(),
            Fact::LastId => return Some(Known::Number(history?.count - 1)),
            Fact::AllIds => return Some(Known::Range(history?.count - 1)),
            Fact::Count => return Some(Known::Number(history?.count)),
            Fact::UserCount => return Some(Known::Number(history?.user_count)),
            Fact::Swipes => return Some(Known::Number(history?.swipes?.0)),
            Fact::ShownSwipe => return Some(Known::Number(history?.swipes?.1)),
            Fact::FirstIncluded => return Some(Known::Number(self.metadata()?.first_included?)),
        };
        (!text.is_empty()).then_some(Known::Text(text))
    }
}

impl Supply for Chat {
    fn fetch(&self, name: Key, heap: &mut Heap, meter: &mut Meter) -> Result<Option<Val>> {
        Ok(match fact_named(name).and_then(|fact| self.known(fact)) {
            Some(Known::Text(text)) => Some(Val::Str(heap.share(text, meter)?)),
            Some(Known::Number(number)) => Some(Val::Int(number as i64)),
            Some(Known::Range(last)) => Some(Val::Str(heap.add_text(&format!("0-{last}"), meter)?)),
            None => None,
        })
    }

    fn names(&self) -> Vec<&str> {
        VARIABLES[..LISTED].iter().map(|&(name, _)| name).collect()
    }

    fn preferred(&self) -> Option<u64> {
        self.user_name().map(|_| constants().keys[0].hash)
    }

    fn is_data(&self, name: Key) -> bool {
        place_of(name, &constants().data_keys).is_some()
    }
}
