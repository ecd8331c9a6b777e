//! Who is talking, and what has been said.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::{Cast, Group};
use super::history::History;
use super::settings::Settings;
use crate::base::error::Result;
use crate::data::{Value, Variables};
use crate::tavern::files::{CHAT_SETTINGS, Card, CardField, ChatFile, ChatMetadata, Lorebook, RegexScripts};
use crate::tavern::files::{TimedLore, TurnType, Typed};

/// All that a prompt is built from, beside its preset: a card, the user, the messages so far, lorebooks, regex scripts
/// and settings. It is for [`Request::prompt`](crate::Request::prompt) and [`Request::chat`](crate::Request::chat).
///
/// It also fills the variables that macros such as `{{char}}` and `{{lastMessage}}` read. A variable that the request
/// gives wins over the card and the history. The history and the user's name are data, and run no macros. A clone is cheap.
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
    /// In a group, the speaker's.
    card: Option<Card>,
    cast: Option<Arc<Cast>>,
    user: Option<Arc<str>>,
    /// It has at least one message.
    history: Option<Arc<History>>,
    /// As it was given, and tidied.
    persona: Option<[Typed; 2]>,
    turn: Turn,
    lorebooks: Vec<GlobalBook>,
    named_lorebooks: BTreeMap<Arc<str>, Lorebook>,
    scripts: Vec<RegexScripts>,
    settings: Settings,
    /// From the header of a chat file, or from earlier turns.
    metadata: Option<Arc<ChatMetadata>>,
}

/// What holds for one turn only.
#[derive(Clone, Debug, Default)]
pub(super) struct Turn {
    pub turn_type: TurnType,
    pub greeting: Option<usize>,
    pub input: Option<Arc<str>>,
    pub quiet_prompt: Typed,
}

#[derive(Clone, Debug)]
pub(super) enum GlobalBook {
    Own(Lorebook),
    Named(Arc<str>),
}

impl Chat {
    /// A chat with no card and no messages, whose user is the variable `user_name`, or else `User`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one of SillyTavern's chat files: its messages, its settings, its timed lore, what it puts in place of the
    /// card's texts, and its variables. Those start the local table, beside the request's own, which win. It also reads
    /// a chat from Chub, and a list of messages as [`history`](Self::history) takes them.
    ///
    /// # Errors
    /// A `RequestError` that names the cause, if it is cut short or is not a chat file.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::of_file(ChatFile::read(bytes)?)
    }

    /// As [`read`](Self::read), from a list of the file's lines.
    ///
    /// # Errors
    /// As `read`.
    pub fn from_value(lines: &Value) -> Result<Self> {
        Self::of_file(ChatFile::from_value(lines)?)
    }

    fn of_file(file: ChatFile) -> Result<Self> {
        let (metadata, lines) = match file {
            ChatFile::Lines(metadata, lines) => (metadata, lines),
            ChatFile::Messages(messages) => return Self::new().history(&messages),
        };
        let mut settings = Settings::default();
        for name in CHAT_SETTINGS {
            // A setting that makes no sense keeps its default, and the messages are not lost over it.
            let _ = settings.set(name, &metadata.setting(name).unwrap_or_else(Value::null));
        }
        let chat = Self(Arc::new(Parts { settings, metadata: Some(metadata.into()), ..Parts::default() }));
        History::of_lines(lines).map(|history| chat.with_history(history))
    }

    /// Sets the character, in place of any group.
    pub fn card(mut self, card: &Card) -> Self {
        let parts = Arc::make_mut(&mut self.0);
        parts.card = Some(card.clone());
        parts.cast = None;
        self
    }

    /// Sets a group of characters, in place of a card.
    ///
    /// # Errors
    /// A `RequestError`, if it has no members, names one that it lacks, or has an unknown mode.
    pub fn group(mut self, group: &Group) -> Result<Self> {
        let cast = Cast::new(group)?;
        let parts = Arc::make_mut(&mut self.0);
        parts.card = Some(cast.members[cast.speaker].clone());
        parts.cast = Some(cast.into());
        Ok(self)
    }

    /// Sets the user's name.
    pub fn user(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).user = Some(name.into());
        self
    }

    /// Sets the user's description.
    pub fn persona(mut self, description: &str) -> Self {
        let typed = Typed::new(description);
        Arc::make_mut(&mut self.0).persona = Some([typed.clone(), typed.tidied()]);
        self
    }

    /// Sets the messages so far. A preset sends them with all their members, except that it decides on `name`. Calls of
    /// tools, their results, and content that is in parts are never changed.
    ///
    /// # Errors
    /// A `RequestError`, unless it is a list of objects that each have a `role`.
    pub fn history(self, messages: &Value) -> Result<Self> {
        History::new(messages).map(|history| self.with_history(history))
    }

    pub(super) fn with_history(mut self, history: History) -> Self {
        Arc::make_mut(&mut self.0).history = (history.count > 0).then(|| history.into());
        self
    }

    /// Has a preset put one of the card's greetings before the history: 0 is its first, and the alternate ones follow.
    pub fn greeting(mut self, number: usize) -> Self {
        self.turn_mut().greeting = Some(number);
        self
    }

    /// Sets the message that the user sends now. A preset adds it to the history, or its `send_if_empty` if it is empty.
    pub fn input(mut self, text: &str) -> Self {
        self.turn_mut().input = Some(text.into());
        self
    }

    /// Sets what the next prompt asks for. Only `Normal` and `Continue` send the input.
    pub fn turn_type(mut self, turn_type: TurnType) -> Self {
        self.turn_mut().turn_type = turn_type;
        self
    }

    /// Sets what a turn of the type `Quiet` asks. It is a template, and runs.
    pub fn quiet_prompt(mut self, text: &str) -> Self {
        self.turn_mut().quiet_prompt = Typed::new(text);
        self
    }

    /// Sets which lore is sticky or cooling, as [`Response::timed_lore`](crate::Response::timed_lore) gave it.
    ///
    /// # Errors
    /// A `RequestError`, if it has another shape.
    pub fn timed_lore(mut self, records: &Value) -> Result<Self> {
        self.metadata_mut().timed_lore = Some(TimedLore::from_value(records)?.into());
        Ok(self)
    }

    /// Adds a lorebook, beside the card's own. Timed lore knows it by its place among those that were added.
    pub fn lorebook(mut self, lorebook: &Lorebook) -> Self {
        Arc::make_mut(&mut self.0).lorebooks.push(GlobalBook::Own(lorebook.clone()));
        self
    }

    /// Adds the [`named_lorebook`](Self::named_lorebook) of this name, as [`lorebook`](Self::lorebook) does.
    pub fn lorebook_by_name(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).lorebooks.push(GlobalBook::Named(name.into()));
        self
    }

    /// Gives a lorebook a name. It applies only if the card, a setting or [`lorebook_by_name`](Self::lorebook_by_name) names it.
    pub fn named_lorebook(mut self, name: &str, lorebook: &Lorebook) -> Self {
        Arc::make_mut(&mut self.0).named_lorebooks.insert(name.into(), lorebook.clone());
        self
    }

    /// Adds regex scripts. They apply before the preset's and the card's.
    pub fn regex_scripts(mut self, scripts: &RegexScripts) -> Self {
        Arc::make_mut(&mut self.0).scripts.push(scripts.clone());
        self
    }

    /// Takes away the lorebooks and the regex scripts that were added, so that others can be.
    pub fn without_books_and_scripts(mut self) -> Self {
        let parts = Arc::make_mut(&mut self.0);
        parts.lorebooks.clear();
        parts.named_lorebooks.clear();
        parts.scripts.clear();
        self
    }

    /// Changes one of the settings that `docs/presets.md` lists.
    ///
    /// ```
    /// let chat = hognose::Chat::new().set("note_prompt", "It is raining.")?.set("world_info_depth", 4)?;
    /// assert!(chat.set("world_info_dept", 4).is_err());
    /// # Ok::<(), hognose::Error>(())
    /// ```
    ///
    /// # Errors
    /// A `RequestError`, if there is no such setting or it cannot have that value.
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        Arc::make_mut(&mut self.0).settings.set(name, &value.into()).map(|()| self)
    }

    pub(crate) fn has_card(&self) -> bool {
        self.0.card.is_some()
    }

    /// The variables of a chat file.
    pub(crate) fn own_variables(&self) -> Option<&Variables> {
        self.metadata()?.variables.as_ref()
    }

    pub(super) fn own_card(&self) -> Option<&Card> {
        self.0.card.as_ref()
    }

    /// A text of the card, or what a chat file puts in its place.
    #[inline]
    pub(super) fn card_text(&self, field: CardField) -> Option<&Typed> {
        self.text_of_file(field).or_else(|| Some(self.own_card()?.text(field)))
    }

    #[inline]
    pub(super) fn text_of_file(&self, field: CardField) -> Option<&Typed> {
        let metadata = self.metadata()?;
        let text = match field {
            CardField::Scenario => &metadata.scenario,
            CardField::Examples => &metadata.examples,
            CardField::SystemPrompt => &metadata.system_prompt,
            _ => return None,
        };
        (!text.is_empty()).then_some(text)
    }

    pub(super) fn user_name(&self) -> Option<&Arc<str>> {
        self.0.user.as_ref()
    }

    /// The names of the user and of the character, beside the request's variables.
    pub(super) fn speakers<'c>(&'c self, given: &'c Variables) -> [&'c str; 2] {
        let user = self.0.user.as_deref().or_else(|| given.text("user_name")).unwrap_or("User");
        [user, given.text("character_name").or_else(|| self.own_card().map(Card::name)).unwrap_or_default()]
    }

    /// As it was given, and tidied.
    pub(super) fn personas(&self) -> [Option<&Typed>; 2] {
        self.0.persona.as_ref().map_or([None; 2], |both| both.each_ref().map(Some))
    }

    pub(super) fn stored_history(&self) -> Option<&Arc<History>> {
        self.0.history.as_ref()
    }

    pub(super) fn cast(&self) -> Option<&Cast> {
        self.0.cast.as_deref()
    }

    pub(super) fn turn(&self) -> &Turn {
        &self.0.turn
    }

    pub(super) fn turn_mut(&mut self) -> &mut Turn {
        &mut Arc::make_mut(&mut self.0).turn
    }

    pub(super) fn global_lorebooks(&self) -> &[GlobalBook] {
        &self.0.lorebooks
    }

    pub(super) fn lorebook_named(&self, name: &str) -> Option<(&Arc<str>, &Lorebook)> {
        self.0.named_lorebooks.get_key_value(name).filter(|_| !name.is_empty())
    }

    pub(super) fn global_scripts(&self) -> &[RegexScripts] {
        &self.0.scripts
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn metadata(&self) -> Option<&ChatMetadata> {
        self.0.metadata.as_deref()
    }

    pub(super) fn metadata_mut(&mut self) -> &mut ChatMetadata {
        Arc::make_mut(Arc::make_mut(&mut self.0).metadata.get_or_insert_default())
    }
}
