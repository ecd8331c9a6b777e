//! `render`: a template, a list of messages, a preset or a card.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use hognose::{Card, Cut, Error, ErrorKind, File, Lorebook, Options, Request, Response, Severity, Value};

use crate::arguments::Render;
use crate::report::{self, print};
use crate::rows::{self, Compiled, Work};
use crate::{Failure, explain, input, once};

/// Problems past this many are counted, and only `--json` lists them.
const SHOWN: usize = 20;

pub fn run(arguments: &Render) -> Result<(), Failure> {
    match &arguments.rows.file {
        Some(rows) => render_rows(arguments, rows),
        None => render_once(arguments),
    }
}

fn render_rows(arguments: &Render, rows: &Path) -> Result<(), Failure> {
    let engine = arguments.settings.engine()?;
    let path = arguments.file.as_deref();
    let variables = arguments.table.load(&engine.limits(), arguments.rows.take_stdin(input::is_stdin(path))?)?;
    let File::Template(text) = input::read_file(path, &engine.limits())? else {
        return Err(input::unusable(path, "it is not a plain template, which --rows is for"));
    };
    let source = input::Input { name: input::name_of(path), text };
    let compiled = Compiled::Template(engine.template(&source.text).map_err(|error| once::failed(&error, &source))?);
    rows::run(Work { engine, compiled, source, variables, is_strict: arguments.strict }, rows, &arguments.rows)
}

fn render_once(arguments: &Render) -> Result<(), Failure> {
    let (engine, flags, path) = (arguments.settings.engine()?, &arguments.chat, arguments.file.as_deref());
    let single = [&flags.card, &flags.history, &flags.chat, &arguments.table.vars].into_iter().flatten();
    let from_stdin =
        single.chain(&flags.lorebook).chain(&flags.regex).chain(&flags.member).filter(|path| *path == "-").count();
    if from_stdin + usize::from(input::is_stdin(path)) > 1 {
        return Err(Failure::Unusable("standard input can hold only one of the main input and the other files".into()));
    }
    let (limits, variables) = (engine.limits(), arguments.table.load(&engine.limits(), false)?);
    let messages = arguments.messages.then(|| input::read(path, &limits)?.json()).transpose()?;
    let mut file = if arguments.messages { File::Template(String::new()) } else { input::read_file(path, &limits)? };
    let card = flags.card.as_deref().map(|path| input::read_as(Some(path), &limits, Card::read)).transpose()?;
    flags.apply(&mut file, path)?;
    let mut request = match (&file, &messages) {
        (_, Some(messages)) => Request::messages(messages.clone()),
        (File::Preset(preset), _) if flags.list => {
            let line = |(identifier, name, is_on)| {
                report::harmless(&format!("{}\t{identifier}\t{name}", if is_on { "on" } else { "off" })) + "\n"
            };
            return Ok(print(&preset.prompts().map(line).collect::<String>(), "")?);
        }
        (File::Card(card), _) => Request::greeting(card, flags.greeting.unwrap_or(0)),
        _ => Request::file(&file),
    };
    let read_lorebook = |path: &PathBuf| input::read_as(Some(path), &limits, Lorebook::read);
    let lorebooks = flags.lorebook.iter().map(read_lorebook).collect::<Result<Vec<_>, _>>()?;
    let has_chat = card.is_some() || flags.describe_a_chat();
    let chat = has_chat.then(|| flags.chat(card.as_ref(), &lorebooks, &limits)).transpose()?;
    request = match (&file, &chat, flags.reply.as_deref()) {
        (File::Preset(preset), Some(chat), Some(reply)) if !flags.next => Request::reply(preset, chat, reply),
        (File::Preset(preset), Some(chat), _) if flags.display => Request::display(preset, chat),
        (_, Some(chat), _) => request.chat(chat),
        _ => request,
    };
    let options = arguments.settings.dialect.into_iter().fold(Options::new().explain(flags.explain), Options::dialect);
    let response = engine.respond(&request.variables(&variables).options(options));
    match response.error().filter(|error| error.kind() == ErrorKind::Request) {
        Some(_) if arguments.messages => {
            return Err(input::unusable(
                path,
                r#"expected a JSON list of messages, as in [{"role": "user", "content": "..."}]"#,
            ));
        }
        Some(error) => return Err(input::unusable(path, error.message())),
        None => note_unapplied(&file, card.as_ref(), &lorebooks),
    }
    let has_failed = response.error().is_some() || arguments.strict && !response.diagnostics().is_empty();
    if arguments.json {
        print(&response.to_json(), "\n")?;
    } else {
        let text = if let File::Template(text) = &file { text } else { "" };
        show_problems(&response, arguments.strict, |severity, problem| {
            show(severity, problem, &input::name_of(path), text, messages.as_ref())
        });
        match (response.messages(), response.text()) {
            _ if has_failed => {}
            (Some(_), _) if let (File::Preset(preset), Some(chat), Some(reply)) = (&file, &chat, &flags.reply) => {
                let next = chat.next(&engine, preset, &response, reply.as_str());
                let next = next.map_err(|error| {
                    once::failed(&error, &input::Input { name: input::name_of(path), text: String::new() })
                })?;
                return Ok(print(&next.to_file(), "\n")?);
            }
            _ if let Some(stored) = response.stored_reply() => match arguments.text {
                true => print(&readable(&vec![stored].into(), false), "\n")?,
                false => print(&stored.to_string(), "\n")?,
            },
            _ if let Some(shown) = response.display() => {
                print(&if arguments.text { readable(&shown, false) } else { shown.to_string() }, "\n")?
            }
            (Some(messages), _) if let Some(why) = response.explanation() => {
                print(&explain::readable(&messages, why), "\n")?
            }
            (Some(messages), _) if arguments.text => print(&readable(&messages, !matches!(file, File::Card(_))), "\n")?,
            (Some(messages), _) => print(&messages.to_string(), "\n")?,
            // The text is printed exactly, except that a shell's prompt is kept off its last line.
            (None, text) => print(text, if io::stdout().is_terminal() && !text.ends_with('\n') { "\n" } else { "" })?,
        }
        note_cut(&response);
        if response.assistant_prefill().is_some() {
            report::note("the preset has an assistant_prefill for Claude, which --json gives beside the messages");
        }
    }
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

fn note_cut(response: &Response) {
    let Some(Cut { messages, entries, examples, .. }) = response.cut().filter(|cut| *cut != Cut::default()) else {
        return;
    };
    let stand_in = match (response.tokenizer(), response.counted_with()) {
        (Some(wanted), Some(used)) => format!(", counted with {used} in place of {wanted}"),
        _ => String::new(),
    };
    report::note(&format!(
        "cut to fit the token budget{stand_in}: messages {messages}, lore entries {entries}, examples {examples}"
    ));
}

fn note_unapplied(file: &File, card: Option<&Card>, lorebooks: &[Lorebook]) {
    let File::Preset(preset) = file else { return };
    let mut all = [preset.unapplied(), card.map_or(&[], Card::unapplied)].concat();
    all.extend(lorebooks.iter().flat_map(Lorebook::unapplied));
    all.sort_unstable();
    all.dedup();
    if !all.is_empty() {
        report::note(&format!("not applied: {}", all.join(", ")));
    }
}

pub fn readable(messages: &Value, with_roles: bool) -> String {
    let text = |value: Option<Value>| value.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
    let show = |message: Value| {
        let speaker: Vec<_> = ["role", "name"].into_iter().filter_map(|key| text(message.get(key))).collect();
        let heading = if with_roles { format!("[{}]\n", speaker.join(": ")) } else { String::new() };
        heading + &text(message.get("content")).unwrap_or_default()
    };
    messages.items().into_iter().flatten().map(show).collect::<Vec<_>>().join("\n\n")
}

fn show_problems(response: &Response, is_strict: bool, show: impl Fn(Severity, &Error)) {
    let (diagnostics, severity) = (response.diagnostics(), if is_strict { Severity::Error } else { Severity::Warning });
    diagnostics.iter().take(SHOWN).for_each(|problem| show(severity, problem));
    if diagnostics.len() > SHOWN {
        report::note(&format!("{} more; --json lists them", diagnostics.len() - SHOWN));
    }
    response.error().into_iter().for_each(|error| show(Severity::Error, error));
}

fn show(severity: Severity, problem: &Error, name: &str, text: &str, messages: Option<&Value>) {
    match problem.index().and_then(|index| Some((index, messages?.items()?.nth(index)?.get("content")?))) {
        Some((index, content)) => report::problem(
            severity,
            problem,
            &format!("{name}[{index}].content"),
            content.as_str().unwrap_or_default(),
        ),
        None => report::problem(severity, problem, name, text),
    }
}
