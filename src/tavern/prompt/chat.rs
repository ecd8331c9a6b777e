//! Who is talking, and what has been said.

use std::sync::Arc;

use super::history::History;
use super::settings::Settings;
use crate::base::error::Result;
use crate::data::{Value, Variables};
use crate::tavern::files::{Card, CardField, ChatFile, ChatMetadata, Lorebook, RegexScripts, Typed};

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
    card: Option<Card>,
    user: Option<Arc<str>>,
    /// It has at least one message.
    history: Option<Arc<History>>,
    /// As it was given, and tidied.
    persona: Option<[Typed; 2]>,
    greeting: Option<usize>,
    input: Option<Arc<str>>,
    lorebooks: Vec<Lorebook>,
    scripts: Vec<RegexScripts>,
    settings: Settings,
    /// From the header of a chat file.
    metadata: Option<Arc<ChatMetadata>>,
}

impl Chat {
    /// A chat with no card and no messages, whose user is the variable `user_name`, or else `User`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one of SillyTavern's chat files: its messages, its author's note, what it puts in place of the card's
    /// texts, and its variables. Those start the local table, beside the request's own, which win.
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

    fn of_file(ChatFile { metadata, lines }: ChatFile) -> Result<Self> {
        let mut settings = Settings::default();
        for (name, value) in &metadata.note {
            // A setting that makes no sense keeps its default, and the messages are not lost over it.
            let _ = settings.set(name, value);
        }
        let chat = Self(Arc::new(Parts { settings, metadata: Some(metadata.into()), ..Parts::default() }));
        History::of_lines(&lines).map(|history| chat.with_history(history))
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

    fn with_history(mut self, history: History) -> Self {
        Arc::make_mut(&mut self.0).history = (history.count > 0).then(|| history.into());
        self
    }

    /// Has a preset put one of the card's greetings before the history: 0 is its first, and the alternate ones follow.
    pub fn greeting(mut self, number: usize) -> Self {
        Arc::make_mut(&mut self.0).greeting = Some(number);
        self
    }

    /// Sets the message that the user sends now. A preset adds it to the history, or its `send_if_empty` if it is empty.
    pub fn input(mut self, text: &str) -> Self {
        Arc::make_mut(&mut self.0).input = Some(text.into());
        self
    }

    /// Adds a lorebook, beside the card's own.
    pub fn lorebook(mut self, lorebook: &Lorebook) -> Self {
        Arc::make_mut(&mut self.0).lorebooks.push(lorebook.clone());
        self
    }

    /// Adds regex scripts. They apply before the preset's and the card's.
    pub fn regex_scripts(mut self, scripts: &RegexScripts) -> Self {
        Arc::make_mut(&mut self.0).scripts.push(scripts.clone());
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
        let replacement = self.metadata().and_then(|metadata| match field {
            CardField::Scenario => Some(&metadata.scenario),
            CardField::Examples => Some(&metadata.examples),
            CardField::SystemPrompt => Some(&metadata.system_prompt),
            _ => None,
        });
        replacement.filter(|text| !text.is_empty()).or_else(|| Some(self.own_card()?.text(field)))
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

    pub(super) fn greeting_number(&self) -> Option<usize> {
        self.0.greeting
    }

    pub(super) fn typed_input(&self) -> Option<&str> {
        self.0.input.as_deref()
    }

    pub(super) fn global_lorebooks(&self) -> &[Lorebook] {
        &self.0.lorebooks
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
}
