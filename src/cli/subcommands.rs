//! The subcommands, with their help.

use clap::{Parser, Subcommand};

use crate::arguments::{Batch, Bench, Check, Dis, Eval, Render};

const EXIT_STATUS: &str = "Exit status: 0 on success, 1 when the code fails, 2 for bad usage or unreadable input.";

/// Runs untrusted Python-subset snippets and renders {{macro}} prompt templates.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
// Building only the chosen one's options shortens every start.
#[command(defer = true)]
pub enum Command {
    /// Run a snippet and print its result
    #[command(after_help = "Example: hognose eval \"vars['hp'] * 2\" --var hp=21")]
    Eval(Eval),
    /// Expand the macros in a template, a SillyTavern preset or a character card
    #[command(
        after_help = "Examples:\n  echo 'Hello, {{name}}.' | hognose render --var name=Mara\n  hognose render preset.json --card card.png --user Mara --lorebook world.json --chat chat.jsonl --input 'Hello.'"
    )]
    Render(Box<Render>),
    /// Find mistakes in templates, snippets and SillyTavern's files, without running them
    #[command(after_help = "Exit status: 0 if there is no error, 1 if there is one, 2 if a file cannot be read.")]
    Check(Check),
    /// Answer JSON requests, one per line
    #[command(after_help = "Example: echo '{\"code\": \"1 + 1\"}' | hognose batch")]
    Batch(Batch),
    /// Time JSON requests, warm and cold
    #[command(after_help = "Example: echo '{\"text\": \"{{roll:2d6}}\"}' | hognose bench")]
    Bench(Bench),
    /// Show the bytecode of a snippet or a template beside its source
    #[command(after_help = "Example: hognose dis --template '{{#if hp < 30}}hurt{{/if}}'")]
    Dis(Dis),
    /// Run snippets one after another, keeping their names
    #[cfg(feature = "repl")]
    Repl(crate::repl::Repl),
    /// Take the JSON or the Python literal out of a model's reply, and validate it
    #[cfg(feature = "extract")]
    Extract(crate::extract::Extract),
    /// Check a JSON plan, or run one that needs no tools and print its variables
    #[cfg(feature = "plan")]
    Plan(Box<crate::plan::Plan>),
    /// Serve JSON requests, SmartTavern's routes and the playground over HTTP
    #[cfg(feature = "serve")]
    Serve(Box<crate::serve::Serve>),
    /// Run real Python or a shell command in a confined process
    #[cfg(feature = "confine")]
    #[command(after_help = "Exit status: the program's own; 124 on a timeout; 125 if it cannot be confined.")]
    Exec(crate::exec::Exec),
    /// Serve the Model Context Protocol on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(Box<crate::mcp::Mcp>),
}
