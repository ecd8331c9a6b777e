//! What a file is that the user has opened. The page keeps each as text, and a card, a chat or a history as JSON.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hognose::{Card, Chat, Error, ErrorKind, File, Result, Value, decode};
use serde_json::{Value as Json, json};

/// `input` has the file's `name`, and the `file` in base64.
pub fn identify(input: Value) -> Result<Json> {
    let (extension, bytes) = extension_and_bytes(input)?;
    let mut is_packed = false;
    let (kind, text) = match extension.as_str() {
        "py" => ("code", decode(&bytes)?),
        "jsonl" => ("chat", lines_as_a_list(&bytes)?),
        _ => match File::read(&bytes)? {
            File::Preset(_) => ("preset", as_saved(&bytes)?),
            File::Card(_) if let Ok(text) = as_saved(&bytes) => ("card", text),
            File::Card(_) => {
                is_packed = true;
                ("card", Card::unpack(&bytes)?.to_string())
            }
            File::Lorebook(_) => ("lorebooks", as_saved(&bytes)?),
            File::RegexScripts(_) => ("scripts", as_saved(&bytes)?),
            _ => other(&bytes, &extension)?,
        },
    };
    Ok(json!({"kind": kind, "text": text, "is_packed": is_packed}))
}

/// Takes the input, so that its copy of a large file is freed before the file is read.
fn extension_and_bytes(input: Value) -> Result<(String, Vec<u8>)> {
    let (name, file) = (input.get("name"), input.get("file"));
    let [name, encoded] = [&name, &file].map(|member| member.as_ref().and_then(Value::as_str).unwrap_or_default());
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    let bytes = STANDARD.decode(encoded).map_err(|cause| Error::new(ErrorKind::Request, cause))?;
    Ok((extension, bytes))
}

/// The text with its own line ends, so that it can be given back as it came.
fn as_saved(bytes: &[u8]) -> Result<String> {
    let decoded = decode(bytes)?;
    let kept = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(kept.map_or(decoded, |text| text.trim_start_matches('\u{feff}').into()))
}

fn lines_as_a_list(bytes: &[u8]) -> Result<String> {
    let text = Chat::read(bytes).and_then(|_| decode(bytes))?;
    Ok(format!("[{}]", text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(",\n")))
}

fn other(bytes: &[u8], extension: &str) -> Result<(&'static str, String)> {
    let text = decode(bytes)?;
    // The values of variables can hold macros too, so the file's name decides.
    let may_be_a_template = extension != "json" && text.contains("{{");
    match Value::from_json(&text) {
        Ok(json) if json.items().is_some() && (extension == "json" || Chat::from_value(&json).is_ok()) => {
            Chat::from_value(&json).map(|_| ("chat", text))
        }
        Ok(json)
            if ["temp", "temperature", "top_p", "top_k", "rep_pen"]
                .iter()
                .filter(|name| json.get(name).is_some())
                .count()
                > 1 =>
        {
            Err(Error::new(ErrorKind::Request, "it is a preset of sampler settings, and has no prompts"))
        }
        Ok(json) if json.entries().is_some() && !may_be_a_template => Ok(("variables", text)),
        Err(_) if let Ok(list) = lines_as_a_list(bytes) => Ok(("chat", list)),
        Err(error) if extension == "json" && !text.contains("{{") => Err(error),
        _ if ["png", "charx"].contains(&extension) => Err(Error::new(ErrorKind::Request, "it is text, and not a card")),
        _ => Ok(("template", text)),
    }
}
