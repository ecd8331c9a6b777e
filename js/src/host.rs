//! What a run asks of the JavaScript that called it, which `lib/questions.ts` answers.

use hognose::{Arguments, CharacterNames, Lookup, MacroCall, PathStep, Peek, Result, TokenTables, Value, ValueBuilder};
use wasm_bindgen::prelude::*;

use crate::reading::{self, Reader, count_of, entries_of, items_of, text_of};
use crate::{DONE, giving, status};

// Each takes its other arguments off the stack. None throws, unless the instance is being given up.
#[wasm_bindgen(js_namespace = host)]
extern "C" {
    fn peek() -> Vec<u8>;
    fn variable() -> Vec<u8>;
    fn names() -> Vec<u8>;
    #[wasm_bindgen(js_name = callFunction)]
    fn function_answer(number: usize) -> Vec<u8>;
    #[wasm_bindgen(js_name = callMacro)]
    fn macro_answer(number: usize, give_value: &mut dyn FnMut(String) -> u32) -> Vec<u8>;
    #[wasm_bindgen(js_name = callCounter)]
    fn counter_answer() -> Vec<u8>;
    #[wasm_bindgen(js_name = countTokens)]
    fn tokenizer_answer() -> Vec<u8>;
    #[wasm_bindgen(js_name = findCharacter)]
    fn character_answer() -> Vec<u8>;
}

/// The object that the call which is running was given for its variables.
pub struct CallersTable;

impl Lookup for CallersTable {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        giving::text(name);
        let answer = variable();
        if Reader(&answer).is_missing() { Ok(None) } else { reading::value(&answer).map(Some) }
    }

    fn names(&self) -> Result<Vec<String>> {
        items_of(&reading::value(&names())?)?.map(|name| text_of(&name).map(String::from)).collect()
    }

    fn peek(&self, read: Peek<'_, '_, '_>) {
        giving::path([PathStep::Key(read.name())].into_iter().chain(read.steps()));
        let answer = peek();
        let mut reader = Reader(&answer);
        if reader.is_missing() {
            read.missing();
        } else if !reader.is_unread() {
            read.value(reader.value());
        }
    }
}

pub fn call_function(number: usize, arguments: &Arguments<'_>) -> Result<Value> {
    let mut keywords = ValueBuilder::new();
    keywords.open_object()?;
    for (name, value) in arguments.keywords() {
        keywords.text(name)?.value(value)?;
    }
    keywords.close()?;
    let keywords = (arguments.keywords().len() > 0).then(|| keywords.finish()).transpose()?;
    giving::list(arguments.positional().iter().chain(&keywords), giving::value);
    reading::value(&function_answer(number))
}

/// The answer is the text to print. If the handler changed the table, there follow null and the changed values by their
/// paths, or else all the table's names and the changed values by those.
pub fn call_macro(number: usize, call: &mut MacroCall<'_>) -> Result<String> {
    giving::text(call.parameters());
    let mut give_value = |path: String| {
        status(|| {
            giving::list(&call.get(&path)?, giving::value);
            Ok(DONE)
        })
    };
    let answer = macro_answer(number, &mut give_value);
    let mut reader = Reader(&answer);
    let printed = reader.value()?;
    if !reader.is_done() {
        let names = reader.value()?;
        let changed = reader.value()?;
        if names.is_null() {
            for (path, value) in entries_of(&changed)? {
                call.set(path, value)?;
            }
        } else {
            replace_table(call, &names, &changed)?;
        }
    }
    text_of(&printed).map(String::from)
}

fn replace_table(call: &mut MacroCall<'_>, names: &Value, changed: &Value) -> Result<()> {
    let before = call.variables()?;
    let mut after = ValueBuilder::new();
    after.open_object()?;
    for name in items_of(names)? {
        let name = text_of(&name)?;
        if let Some(value) = changed.get(name).or_else(|| before.get(name)) {
            after.text(name)?.value(&value)?;
        }
    }
    after.close()?;
    call.set_variables(&after.finish()?.try_into()?)
}

pub fn call_counter(text: &str) -> Result<usize> {
    giving::text(text);
    count_of(&reading::value(&counter_answer())?)
}

fn count_tokens(tokenizer: &str, text: &str) -> Result<usize> {
    giving::text(tokenizer);
    giving::text(text);
    count_of(&reading::value(&tokenizer_answer())?)
}

fn find_character(name: &str) -> Option<char> {
    giving::text(name);
    reading::value(&character_answer()).ok()?.as_str()?.chars().next()
}

#[wasm_bindgen(js_name = supplyTokenizers)]
pub fn supply_tokenizers() {
    static TABLES: TokenTables = TokenTables { load: |name| count_tokens(name, "").map(drop), count: count_tokens };
    TABLES.supply();
}

#[wasm_bindgen(js_name = supplyUnicodeNames)]
pub fn supply_unicode_names() {
    static NAMES: CharacterNames = CharacterNames { find: find_character };
    NAMES.supply();
}
