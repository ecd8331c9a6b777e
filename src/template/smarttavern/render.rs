//! Feeding a template's pieces to the scanner.

use super::Arguments;
use super::pieces::{Piece, Pieces, Shortcut};
use super::scanner::Scanner;
use crate::base::error::Result;
use crate::data::path::PathId;
use crate::runtime::builtins;
use crate::semantics::text::part;
use crate::template::{Context, Source};

pub(in crate::template) fn render(
    context: &mut Context,
    out: &mut String,
    source: Source,
    pieces: &Pieces,
) -> Result<()> {
    context.runtime.meter.charge(pieces.price)?;
    context.runtime.meter.allocate(pieces.plain_bytes)?;
    let (source, mut scanner) = (source.text(), Scanner::new(context, out));
    let mut done = 0;
    for piece in &pieces.list {
        if done < piece.span.start as usize {
            scanner.push_paid(part(source, done..piece.span.start as usize));
        } else if !scanner.can_start(source, piece.span) {
            done = piece.span.end as usize;
            scanner.feed_typed(source, piece.span.range())?;
            continue;
        }
        done = piece.span.end as usize;
        // Most macros print one of the host's variables, which is plain text or a number.
        let runtime = &*scanner.context.runtime;
        let given = match &piece.shortcut {
            Shortcut::Name(name) => runtime.store.as_given(*name, &runtime.heap),
            Shortcut::Get(path) | Shortcut::PlainName(path) => {
                runtime.store.peek(pieces.paths.get_in(source, path), &runtime.heap)
            }
            Shortcut::Print(text) => {
                scanner.push_plain(text)?;
                continue;
            }
            _ => None,
        };
        if !given.is_some_and(|value| scanner.print_plain(value)) {
            run(piece, pieces, source, &mut scanner)?;
        }
    }
    scanner.push_paid(part(source, done..source.len()));
    scanner.finish();
    Ok(())
}

#[inline(never)]
fn run(piece: &Piece, pieces: &Pieces, source: &str, scanner: &mut Scanner) -> Result<()> {
    let context = &mut *scanner.context;
    let outcome = match &piece.shortcut {
        Shortcut::Scan => return scanner.feed_typed(source, piece.span.range()),
        Shortcut::Open => return scanner.open(source, piece.span),
        Shortcut::Close(opened_at, call) => return scanner.close(call, *opened_at, source, piece.span),
        Shortcut::Print(text) => return scanner.push_plain(text),
        Shortcut::Name(name) => context.runtime.get_by_detour(PathId::of_key(*name).in_text(name.text)),
        Shortcut::Get(path) => context.runtime.get_by_detour(pieces.paths.get_in(source, path)),
        Shortcut::PlainName(path) => builtins::read_name(context.runtime, pieces.paths.get_in(source, path)),
        Shortcut::Change(operation, operand, path) => {
            let operand = operand.map(|span| part(source, span.range()));
            operation.run(context.runtime, pieces.paths.get_in(source, path), operand)
        }
        Shortcut::Python(number) => pieces.snippets[*number as usize].run(context, source),
        Shortcut::Keywords(query) => query.run(context.runtime),
        Shortcut::Other(arguments, action) => action.run(context, Arguments::new(&source[arguments.range()], None)),
    };
    scanner.print(outcome, false, 0, piece.span)
}
