//! What a model is told of each tool.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value as Json, json};

use super::Server;

pub(super) const SESSION: &str = "python_session";

const EVALUATE: &str = "Evaluates a snippet in a subset of Python 3.12, exactly and at once. Use it for arithmetic, dates, \
regular expressions and formatting.
The result is str() of the last expression, or of result if the code assigns that.
Allowed: assignment, if/elif/else, every operator, f-strings, and list, tuple and dict literals.
Not allowed: import, loops, comprehensions, def, lambda, sets, slices, and indexing. Unpack instead: a, b = pair.
The only subscript is vars['path'], which reads or writes the given variables: vars['bag[0].name']. An undefined one is a KeyError; test with 'path' in vars.
Functions: len abs min max sum str int float bool round sorted.
Without importing: math.sqrt sin cos tan floor ceil; random.randint choice random shuffle; re.match search findall sub; \
datetime.datetime date time, with now, strptime, strftime, isoformat and subtraction.
";
const PLAIN: &str = "Strings, lists and dicts have no methods: use re, legacy_upper(s) and legacy_lower(s).";
const EXTENDED: &str = "Also: any all list range Decimal; datetime.timedelta UTC, astimezone, timestamp; str.upper lower strip lstrip rstrip split join replace startswith endswith \
find count title capitalize zfill isdigit; dict.get keys values items; list.append extend pop index count.";

const RENDER: &str = "Fills a template from variables. {{name}} prints a variable, and {{order.total}}, {{choices[0]}} or \
{{price * 2}} a Python expression. The blocks are {{#if test}}...{{#elif test}}...{{else}}...{{/if}}, \
{{#each item in items}}...{{/each}} with loop.index, and {{#raw}}...{{/raw}}. There are macros such as {{setvar::hp::5}}, {{roll::2d6}}, \
{{random::a::b}}, {{date}} and {{python:CODE}}, whose code is as for evaluate. Braces in a value stay text, and a mistake is an error. \
For a text that was written for SmartTavern or SillyTavern, name that dialect.";

const BUILD_PROMPT: &str = "Builds the messages that SillyTavern would send for a preset, a character card and a chat, with lorebooks \
and regex scripts applied. Give each file as its JSON. With explain, it also says where each message came from, and why each \
lore entry is active or not.";

const CHECK: &str = "Finds the mistakes in a snippet (give code) or a template (give text) without running it, each with its \
line, its column and what to write instead.";

fn tool(name: &'static str, description: String, required: &[&str], properties: Json, is_pure: bool) -> Tool {
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
        .with_annotations(ToolAnnotations::new().read_only(is_pure).open_world(false))
}

fn prompt_properties(variables: &Json) -> Json {
    let objects = |description: &str| json!({"type": "array", "items": {"type": "object"}, "description": description});
    json!({
        "preset": {"type": "object"},
        "card": {"type": ["object", "string"], "description": "The card's JSON, or its file in base64."},
        "group": {"type": "object", "description": "In place of card: members (cards), speaker (an index), disabled_members, generation_mode."},
        "lorebooks": {"type": "array", "items": {"type": ["object", "string"]}, "description": "Lorebooks beside the card's own, or names in named_lorebooks."},
        "named_lorebooks": {"type": "object", "description": "Lorebooks by name, which apply only where a card, a setting or lorebooks names them."},
        "regex_scripts": objects("Scripts, beside the preset's and the card's own."),
        "user": {"type": "string", "description": "The user's name."},
        "persona": {"type": "string", "description": "The user's description."},
        "history": objects("The messages so far, each with role and content."),
        "chat": objects("The lines of a SillyTavern chat file, in place of history."),
        "greeting": {"type": "integer", "description": "Which of the card's greetings goes before the history, from 0."},
        "input": {"type": "string", "description": "The message that the user sends now."},
        "type": {"type": "string", "enum": ["normal", "regenerate", "swipe", "continue", "impersonate", "quiet"]},
        "quiet_prompt": {"type": "string", "description": "What a turn of the type quiet asks."},
        "timed_lore": {"type": "object", "description": "As the last response gave it."},
        "reply": {"type": ["string", "object"], "description": "A model's reply, or its content and reasoning: gives stored_reply, and no prompt."},
        "display": {"type": "boolean", "description": "Gives the messages as they would be shown, and no prompt."},
        "settings": {"type": "object", "description": "Such as note_prompt, world_info_depth and budget."},
        "explain": {"type": "boolean"},
        "variables": variables,
    })
}

pub(super) fn all(server: &Server) -> Vec<Tool> {
    let text = json!({"type": "string"});
    let variables = json!({"type": "object", "description": "The variables, by name."});
    let dialect = json!({"type": "string", "enum": ["standard", "smarttavern", "sillytavern"]});
    let timeout = json!({"type": "number", "description": "Seconds, up to the host's limit."});
    let methods = if server.engine.compile("any([])").is_ok() { EXTENDED } else { PLAIN };
    let mut tools = vec![
        tool("evaluate", [EVALUATE, methods].concat(), &["code"], json!({"code": text, "variables": variables}), true),
        tool(
            "render",
            RENDER.into(),
            &["text"],
            json!({"text": text, "variables": variables, "dialect": dialect}),
            true,
        ),
        tool("build_prompt", BUILD_PROMPT.into(), &["preset"], prompt_properties(&variables), true),
        tool(
            "check",
            CHECK.into(),
            &[],
            json!({"code": text, "text": text, "variables": variables, "dialect": dialect}),
            true,
        ),
    ];
    let confined = [
        ("execute_python_code", "code", "Runs real Python in a fresh confined process. Only what it prints is shown."),
        ("execute_shell_command", "command", "Runs a shell command in a fresh confined process."),
        (
            SESSION,
            "code",
            "Runs real Python in a confined session, as a notebook cell: globals last between calls, the last expression's \
             value is shown, and new matplotlib figures come back as images, as does one that is the last expression.",
        ),
    ];
    if let Some((sandbox, _)) = &server.confined {
        let surroundings = sandbox.description();
        for (name, input, description) in confined {
            let properties = json!({input: text, "timeout": timeout});
            tools.push(tool(name, format!("{description} {surroundings}"), &[input], properties, false));
        }
    }
    tools
}
