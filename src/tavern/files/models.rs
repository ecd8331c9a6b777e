//! The tokenizer that SillyTavern chooses for a preset's model.

use super::fields::loose_text;
use crate::data::Value;

const WITH_O200K: [&str; 8] = ["o1-preview", "o1-mini", "o3", "o4-mini", "gpt-5", "gpt-4o", "gpt-4.1", "gpt-4.5"];

/// The first of these that a model's name holds is the name of its tokenizer.
const FAMILIES: [&str; 12] = [
    "claude",
    "llama3",
    "llama",
    "mistral",
    "yi",
    "deepseek",
    "gemma",
    "jamba",
    "qwen2",
    "command-r",
    "command-a",
    "nemo",
];

pub(super) fn tokenizer_of(source: &str, preset: &Value) -> &'static str {
    match source {
        "" | "openai" => of_model(&loose_text(preset, "openai_model")),
        "azure_openai" => of_model(&loose_text(preset, "azure_openai_model")),
        "custom" => of_model(&loose_text(preset, "custom_model")),
        "claude" => "claude",
        "deepseek" => "deepseek",
        "makersuite" | "vertexai" => "gemma",
        "mistralai" => "mistral",
        "cohere" => "command-r",
        "ai21" => "jamba",
        _ => "cl100k_base",
    }
}

fn of_model(model: &str) -> &'static str {
    if model == "o1" || WITH_O200K.iter().any(|part| model.contains(part)) {
        return "o200k_base";
    }
    let model = model.replace("llama-3", "llama3").replace("gemini", "gemma");
    FAMILIES.into_iter().find(|family| model.contains(family)).unwrap_or("cl100k_base")
}
