//! The mistakes of presets, cards, lorebooks and regex scripts, beside those in their macros.

use std::sync::Arc;

use super::{Check, Mistake, Rule, Severity};
use crate::base::error::{ErrorKind, Field, Quoted, Result, Span, error};
use crate::regex::{Flags, Pattern, Syntax};
use crate::semantics::javascript::is_space;
use crate::semantics::text::prefix;
use crate::tavern::files::{
    BuiltIn, Card, Entry, Insert, LoreKey, Lorebook, Preset, RegexScripts, Substitution, Typed,
};
use crate::tavern::files::{key_as_pattern, pattern_and_flags};

/// A name from a file is cut to this many characters.
const NAME_LENGTH: usize = 200;

impl Check<'_, '_> {
    /// Makes a text of a file the one that findings are placed in.
    fn open(&mut self, name: &str, text: &Arc<str>) -> Result<()> {
        let name = prefix(name, NAME_LENGTH);
        self.meter.allocate(128 + name.len())?;
        self.texts.push((Arc::clone(text), Some(Arc::new(Field { name: name.into(), text: Arc::clone(text) }))));
        Ok(())
    }

    fn field(&mut self, name: &str, typed: &Typed) -> Result<()> {
        if typed.is_empty() { Ok(()) } else { self.text_of_file(name, &typed.text) }
    }

    fn text_of_file(&mut self, name: &str, text: &Arc<str>) -> Result<()> {
        self.open(name, text)?;
        self.meter.charge_bulk(text.len())?;
        if let Some(start) = text.find("<%")
            && let Some(len) = text[start..].find("%>")
        {
            let problem = error!(Syntax, "this is a tag of EJS, which is not run, and goes to the model as typed");
            let (at, problem) = (self.texts.len() - 1, problem.at(Span::new(start, start + len + 2)));
            self.add(
                at,
                Mistake { rule: Rule::OtherDialect, severity: Severity::Warning, key: format!("{at} EJS"), problem },
            );
        }
        self.macros()
    }

    /// Reports something about the whole of the text that is open, at its first line.
    fn about_the_text(&mut self, rule: Rule, severity: Severity, message: String) {
        let (at, text) = (self.texts.len() - 1, &self.texts[self.texts.len() - 1].0);
        let first_line = prefix(text, 80).lines().next().unwrap_or_default();
        let problem = error!(Syntax, "{message}").at(Span::new(0, first_line.len()));
        self.add(at, Mistake { rule, severity, key: format!("{at} {message}"), problem });
    }

    pub fn preset(&mut self, preset: &Preset) -> Result<()> {
        let has_history =
            preset.each_prompt().any(|(prompt, is_on)| is_on && prompt.built_in == Some(BuiltIn::History));
        for (prompt, is_on) in preset.each_prompt() {
            self.text_of_file(&prompt.name, &prompt.content.text)?;
            let name = Quoted(&prompt.name);
            if let Some(slip) = prompt.slip {
                let message = format!("SillyTavern drops the prompt {name}, because {slip}; hognose sends it");
                self.about_the_text(Rule::DroppedBySillyTavern, Severity::Warning, message);
            }
            let reason = match prompt.withheld {
                _ if prompt.built_in.is_some_and(BuiltIn::is_marker) => {
                    Some("it is a marker, which stands for other text")
                }
                None if prompt.depth.is_some() && !has_history => {
                    Some("it is placed by depth, and chatHistory is not on")
                }
                withheld => withheld,
            };
            if let Some(reason) = reason.filter(|_| is_on)
                && self.prints_text(&prompt.content.text)?
            {
                let message = format!("the prompt {name} is on, but its text is never sent: {reason}");
                self.about_the_text(Rule::NeverSent, Severity::Warning, message);
            }
        }
        preset.formats().try_for_each(|(name, typed)| self.field(name, typed))?;
        self.scripts(preset.regex_scripts())
    }

    /// Whether anything but blanks stands outside its macros. A prompt that only sets variables need not be sent.
    fn prints_text(&mut self, text: &str) -> Result<bool> {
        self.meter.charge_scan(text.len())?;
        let (mut rest, mut depth) = (text, 0_usize);
        while let Some(c) = rest.chars().next() {
            (rest, depth) = match (rest.strip_prefix("{{"), rest.strip_prefix("}}")) {
                (Some(inside), _) => (inside, depth + 1),
                (_, Some(after)) if depth > 0 => (after, depth - 1),
                _ if depth == 0 && !is_space(c) => return Ok(true),
                _ => (&rest[c.len_utf8()..], depth),
            };
        }
        Ok(false)
    }

    pub fn card(&mut self, card: &Card) -> Result<()> {
        card.texts().try_for_each(|(name, typed)| self.field(&name, typed))?;
        for name in card.ignored_fields() {
            self.open(name, &Arc::from(*name))?;
            self.about_the_text(Rule::IgnoredField, Severity::Warning, format!("the card's '{name}' is ignored"));
        }
        card.lorebook().into_iter().try_for_each(|lorebook| self.lorebook(lorebook))?;
        self.scripts(card.regex_scripts())
    }

    pub fn lorebook(&mut self, lorebook: &Lorebook) -> Result<()> {
        for entry in &lorebook.book.entries {
            self.text_of_file(&entry.name, &entry.content.text)?;
            self.fields_of(entry);
            for key in entry.all_keys().filter(|key| key.word.is_none()) {
                self.open(&format!("{}, a key", prefix(&entry.name, NAME_LENGTH / 2)), &key.typed.text)?;
                let pattern = key_as_pattern(key.typed.text.trim_matches(is_space));
                self.macros()?;
                if let Some((source, flags)) = pattern.filter(|_| !key.typed.text.contains("{{")) {
                    self.pattern(source, flags, "so it is looked for as plain text")?;
                }
            }
        }
        Ok(())
    }

    /// Its content is the text that is open.
    fn fields_of(&mut self, entry: &Entry) {
        let name = Quoted(&entry.name);
        if let Some(slip) = entry.slip {
            let message = format!("SillyTavern drops the lore entry {name}, because {slip}; hognose sends it");
            self.about_the_text(Rule::DroppedBySillyTavern, Severity::Warning, message);
        }
        if let Some(decorator) = &entry.unknown_decorator {
            let message = format!("the decorator {} of the lore entry {name} is ignored", Quoted(decorator));
            self.about_the_text(Rule::IgnoredField, Severity::Warning, message);
        }
        let is_bare_pattern =
            |key: &&LoreKey| key.word.is_some() && key.typed.text.contains(['|', '\\', '[', '^', '*']);
        if let Some(key) = entry.all_keys().find(is_bare_pattern).filter(|_| entry.wants_patterns) {
            let key = Quoted(&key.typed.text);
            let message =
                format!("'use_regex' is ignored, so the key {key} of {name} is plain text; put it between slashes");
            self.about_the_text(Rule::IgnoredField, Severity::Warning, message);
        }
    }

    pub fn scripts(&mut self, scripts: &RegexScripts) -> Result<()> {
        for script in scripts.all.iter() {
            let name = |field| format!("{}, {field}", prefix(&script.name, NAME_LENGTH / 2));
            self.open(&name("findRegex"), &script.find.text)?;
            if script.substitution != Substitution::None && script.find.text.contains("{{") {
                self.macros()?;
            } else {
                let (source, flags) = pattern_and_flags(&script.find.text);
                self.pattern(source, flags, "so the script does nothing")?;
            }
            let is_inserted = |insert: &Insert| !matches!(insert, Insert::Text(_));
            self.has_captures = script.replacement.iter().any(is_inserted);
            self.field(&name("replaceString"), &script.replacement_text)?;
            self.has_captures = false;
            script.trims.iter().try_for_each(|trim| self.field(&name("trimStrings"), trim))?;
        }
        Ok(())
    }

    fn pattern(&mut self, source: &str, flags: Flags, consequence: &str) -> Result<()> {
        match Pattern::compile(source, Syntax::JavaScript(flags), &mut self.meter) {
            Err(error) if error.kind() == ErrorKind::Pattern => {
                let message = format!("the pattern is bad, {consequence}: {}", error.message());
                self.about_the_text(Rule::BadRegex, Severity::Error, message);
                Ok(())
            }
            compiled => compiled.map(drop).map_err(|error| self.placed(error)),
        }
    }
}
