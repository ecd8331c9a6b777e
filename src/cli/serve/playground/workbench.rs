//! The page's workspace, as one request brings it: running it, and checking it.

use std::time::Instant;

use hognose::{
    Cancel, Card, Chat, Dialect, Engine, Error, File, Lorebook, Options, Preset, RegexScripts, Request, Value,
    Variables,
};
use serde_json::{Value as Json, json};

use super::problems::{Problem, placed};
use super::results::{self, TEXT_BYTES, clipped};

enum Subject {
    Code,
    Template(Dialect),
    Prompt(Preset),
}

pub struct Workbench<'w> {
    engine: &'w Engine,
    cancel: &'w Cancel,
    subject: Subject,
    source: String,
    variables: Variables,
    seed: u64,
    /// `None` if nothing was given that fills names.
    chat: Option<Chat>,
    /// The card, the lorebooks and the scripts, and the texts that are typed beside them, as a preset.
    files: Vec<File>,
}

/// `input` is the field of the page that is at fault, if it is not a file.
fn refusal(input: Option<&str>, error: &Error) -> Json {
    json!({"severity": "error", "message": error.message(), "input": input})
}

fn text_of(object: &Value, name: &str) -> String {
    object.get(name).as_ref().and_then(Value::as_str).unwrap_or_default().into()
}

/// A field of the page in which a JSON object is typed.
fn typed_object(input: &Value, name: &str) -> Result<Variables, Json> {
    match text_of(input, name).trim() {
        "" => Ok(Variables::new()),
        json => Variables::from_json(json).map_err(|error| refusal(Some(name), &error)),
    }
}

/// The chat that the members of a request describe, and its files.
fn read_chat(request: &Value) -> hognose::Result<(Chat, Vec<File>)> {
    let (mut chat, mut files) = (request.get("chat").as_ref().map_or(Ok(Chat::new()), Chat::from_value)?, Vec::new());
    for (name, value) in request.entries().into_iter().flatten() {
        let text = value.as_str().unwrap_or_default();
        match name {
            "card" => files.push(File::Card(Card::from_value(&value)?)),
            "regex_scripts" => files.push(File::RegexScripts(RegexScripts::from_value(&value)?)),
            "lorebooks" => {
                for lorebook in value.items().into_iter().flatten() {
                    files.push(File::Lorebook(Lorebook::from_value(&lorebook)?));
                }
            }
            "history" => chat = chat.history(&value)?,
            "user" => chat = chat.user(text),
            "persona" => chat = chat.persona(text),
            "input" => chat = chat.input(text),
            "greeting" => chat = chat.greeting(value.as_i64().unwrap_or(0) as usize),
            _ => {}
        }
    }
    for file in &files {
        chat = match file {
            File::Card(card) => chat.card(card),
            File::Lorebook(lorebook) => chat.lorebook(lorebook),
            File::RegexScripts(scripts) => chat.regex_scripts(scripts),
            _ => chat,
        };
    }
    Ok((chat, files))
}

/// The persona, the note and the quiet prompt as the prompts of a preset, so that the check names each as its field.
fn typed_texts(input: &Value, request: &Value) -> hognose::Result<File> {
    let of_chat = || request.get("chat")?.items()?.next()?.get("chat_metadata");
    let note = Some(text_of(input, "note")).filter(|note| !note.is_empty());
    let note = note.or_else(|| Some(text_of(&of_chat()?, "note_prompt"))).unwrap_or_default();
    let quiet = if text_of(input, "type") == "quiet" { text_of(input, "quiet") } else { String::new() };
    let texts = [("persona", text_of(request, "persona")), ("note_prompt", note), ("quiet_prompt", quiet)];
    let prompts = texts.map(|(name, text)| json!({"identifier": name, "content": text}));
    Preset::from_value(&json!({"prompts": prompts, "prompt_order": prompts}).into()).map(File::Preset)
}

impl<'w> Workbench<'w> {
    pub fn read(engine: &'w Engine, input: &Value, cancel: &'w Cancel) -> Result<Self, Json> {
        let (request, in_a_file) = (input.get("request").unwrap_or_else(Value::null), |error| refusal(None, &error));
        let subject = match text_of(input, "mode").as_str() {
            "code" => Subject::Code,
            "prompt" => Subject::Prompt(
                Preset::from_value(&request.get("preset").unwrap_or_else(Value::null)).map_err(in_a_file)?,
            ),
            dialect => Subject::Template(dialect.parse().map_err(in_a_file)?),
        };
        let (mut chat, mut files) = read_chat(&request).map_err(in_a_file)?;
        if let Subject::Prompt(_) = subject {
            files.push(typed_texts(input, &request).map_err(in_a_file)?);
            if let Some(turn_type) = input.get("type").as_ref().and_then(Value::as_str) {
                chat = chat.turn_type(turn_type.parse().map_err(in_a_file)?).quiet_prompt(&text_of(input, "quiet"));
            }
            let (settings, note) = (typed_object(input, "settings")?, text_of(input, "note"));
            let note = (!note.is_empty()).then(|| ("note_prompt", note.into()));
            for (name, value) in settings.as_value().entries().into_iter().flatten().chain(note) {
                chat = chat.set(name, value).map_err(|error| refusal(Some("settings"), &error))?;
            }
        }
        let has_chat = !matches!(subject, Subject::Code) && request.keys().is_some_and(|keys| keys.len() > 0);
        Ok(Self {
            engine,
            cancel,
            subject,
            source: text_of(input, "source"),
            variables: typed_object(input, "variables")?,
            seed: input.get("seed").and_then(|seed| seed.as_i64()).unwrap_or(0) as u64,
            chat: has_chat.then_some(chat),
            files,
        })
    }

    /// The request for the subject, or with `is_idle` for one that starts from the same variables and changes none.
    fn request(&self, is_idle: bool) -> Request {
        const NO_PROMPTS: &[u8] = br#"{"prompts": [], "prompt_order": [{"order": []}]}"#;
        let options = Options::new().cancel_on(self.cancel).seed(self.seed);
        let (source, chat) = (if is_idle { "" } else { &self.source }, self.chat.clone().unwrap_or_default());
        let request = match &self.subject {
            Subject::Code => Request::code(source).options(options),
            Subject::Template(dialect) if self.chat.is_some() => {
                Request::text(source).chat(&chat).options(options.dialect(*dialect))
            }
            Subject::Template(dialect) => Request::text(source).options(options.dialect(*dialect)),
            // With no instructions, it ends before the card's texts run.
            Subject::Prompt(_) if is_idle => match Preset::read(NO_PROMPTS) {
                Ok(preset) => {
                    Request::prompt(&preset, &chat).options(options.limits(hognose::Limits::new().instructions(0)))
                }
                Err(error) => error.into(),
            },
            Subject::Prompt(preset) => Request::prompt(preset, &chat).options(options.explain(true)),
        };
        request.variables(&self.variables)
    }

    pub fn run(&self) -> Json {
        let (started, response) = (Instant::now(), self.engine.respond(&self.request(false)));
        let (microseconds, usage) = (started.elapsed().as_micros() as u64, response.usage());
        let mut shown = match &self.subject {
            Subject::Prompt(_) => results::prompt(&response),
            _ => {
                json!({"output": clipped(response.text(), TEXT_BYTES), "bytecode": clipped(&self.bytecode(), TEXT_BYTES)})
            }
        };
        let is_a_hint = matches!(self.subject, Subject::Code) && response.error().is_none();
        let fatal = response.error().filter(|error| !response.diagnostics().contains(error));
        let problem = |error| Problem::of_error(error, if is_a_hint { "warning" } else { "error" }, &self.source);
        shown["problems"] = placed(fatal.into_iter().chain(response.diagnostics()).map(problem).collect());
        shown["changed"] = results::changed_variables(&self.engine.respond(&self.request(true)), &response).into();
        shown["unapplied"] = self.unapplied().into();
        shown["cost"] =
            json!({"instructions": usage.instructions, "bytes": usage.peak_memory_bytes, "microseconds": microseconds});
        shown
    }

    fn bytecode(&self) -> String {
        let listing = match self.subject {
            Subject::Template(dialect) => {
                self.engine.template_in(dialect, &self.source).map(|template| template.disassemble())
            }
            _ => self.engine.compile(&self.source).map(|program| program.disassemble()),
        };
        listing.unwrap_or_default()
    }

    fn unapplied(&self) -> Vec<&str> {
        let Subject::Prompt(preset) = &self.subject else { return Vec::new() };
        let mut all = preset.unapplied().to_vec();
        for file in &self.files {
            match file {
                File::Card(card) => all.extend(card.unapplied()),
                File::Lorebook(lorebook) => all.extend(lorebook.unapplied()),
                _ => {}
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn check(&self) -> Json {
        let given = self.engine.respond(&self.request(true)).variables();
        let checker = self.engine.checker().given(&given).cancel_on(self.cancel);
        let report = match &self.subject {
            Subject::Code => checker.code(&self.source),
            Subject::Template(dialect) => checker.dialect(*dialect).template(&self.source),
            Subject::Prompt(preset) => checker.files([&File::Preset(preset.clone())].into_iter().chain(&self.files)),
        };
        match report {
            Ok(report) => {
                let problems = report.findings().iter().map(|finding| Problem::of_finding(finding, &self.source));
                json!({"problems": placed(problems.collect()), "is_cut_short": report.is_cut_short()})
            }
            Err(error) => {
                json!({"problems": [{"severity": "warning", "message": format!("The check was not finished: {error}")}]})
            }
        }
    }
}
