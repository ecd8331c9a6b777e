//! SillyTavern's files.

use hognose::{Card, Chat, Lorebook, Preset, RegexScripts, Result, Value};
use wasm_bindgen::prelude::*;

use crate::{DONE, giving, objects, reading, refusal, status};

/// `source` is a file's own bytes, or else a value.
#[wasm_bindgen(js_name = readFile)]
pub fn read_file(kind: &str, source: &[u8], is_value: bool) -> u32 {
    fn read<T: 'static>(
        source: &[u8],
        is_value: bool,
        of_bytes: fn(&[u8]) -> Result<T>,
        of_value: fn(&Value) -> Result<T>,
    ) -> Result<u32> {
        let file = if is_value { of_value(&reading::value(source)?) } else { of_bytes(source) };
        file.map(objects::keep)
    }
    status(|| match kind {
        "Preset" => read(source, is_value, Preset::read, Preset::from_value),
        "Card" => read(source, is_value, Card::read, Card::from_value),
        "Lorebook" => read(source, is_value, Lorebook::read, Lorebook::from_value),
        "RegexScripts" => read(source, is_value, RegexScripts::read, RegexScripts::from_value),
        _ => read(source, is_value, Chat::read, Chat::from_value),
    })
}

/// Does the same with a preset, a lorebook or scripts, whichever the object is.
macro_rules! with_switched {
    ($id:expr, $preset:expr, $lorebook:expr, $scripts:expr) => {
        objects::with::<Preset, _>($id, $preset)
            .or_else(|_| objects::with::<Lorebook, _>($id, $lorebook))
            .or_else(|_| objects::with::<RegexScripts, _>($id, $scripts))?
    };
}

/// Gives `[identifier, name, isOn]` for each prompt, entry or script.
#[wasm_bindgen]
pub fn listing(file: u32) -> u32 {
    fn give<'i>(items: impl Iterator<Item = (&'i str, &'i str, bool)>) {
        giving::list(items, |(identifier, name, is_on)| {
            giving::text(identifier);
            giving::text(name);
            giving::boolean(is_on);
            giving::array(3);
        });
    }
    status(|| {
        with_switched!(file, |it| give(it.prompts()), |it| give(it.entries()), |it| give(it.scripts()));
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = switchItem)]
pub fn switch_item(file: u32, item: &str, on: bool) -> u32 {
    status(|| {
        with_switched!(file, |it| it.switch(item, on), |it| it.switch(item, on), |it| it.switch(item, on))?;
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = copyFile)]
pub fn copy_file(file: u32) -> u32 {
    status(|| {
        objects::get::<Preset>(file)
            .map(objects::keep)
            .or_else(|_| objects::get::<Lorebook>(file).map(objects::keep))
            .or_else(|_| objects::get::<RegexScripts>(file).map(objects::keep))
    })
}

/// Gives `[name, greetings, hasLorebook]`.
#[wasm_bindgen(js_name = aboutCard)]
pub fn about_card(card: u32) -> u32 {
    status(|| {
        let card = objects::get::<Card>(card)?;
        giving::text(card.name());
        giving::list(card.greetings(), giving::text);
        giving::boolean(card.lorebook().is_some());
        giving::array(3);
        Ok(DONE)
    })
}

#[wasm_bindgen(js_name = lorebookOf)]
pub fn lorebook_of(card: u32) -> u32 {
    status(|| {
        let lorebook = objects::with(card, |card: &mut Card| card.lorebook().cloned())?;
        lorebook.map(objects::keep).ok_or_else(|| refusal("the card has no lorebook"))
    })
}

/// The scripts of a card or a preset.
#[wasm_bindgen(js_name = scriptsOf)]
pub fn scripts_of(file: u32) -> u32 {
    status(|| {
        objects::with(file, |card: &mut Card| card.regex_scripts().clone())
            .or_else(|_| objects::with(file, |preset: &mut Preset| preset.regex_scripts().clone()))
            .map(objects::keep)
    })
}
