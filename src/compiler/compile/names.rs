//! Plain names, such as `order.total`, where the host has them read variables.

use super::Compiler;
use crate::base::error::{Error, Result, Span};
use crate::base::limits::SOURCE_NESTING;
use crate::compiler::bytecode::Instruction;
use crate::compiler::syntax::ast::{Node, NodeKind};

/// If `refusal` is of a subscript on a plain name, as in `order.items[0]`, its hint becomes the path that was meant.
#[cold]
pub(super) fn with_path_for_a_hint(refusal: Error, source: &str) -> Error {
    let Some(bracket) = refusal.span().filter(|_| refusal.message().starts_with("subscripts")) else { return refusal };
    let (before, after) = (&source[..bracket.start], &source[bracket.end..]);
    let name = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default();
    let inside = after.split(']').next().unwrap_or_default().trim();
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || name.len() + inside.len() > 80 {
        return refusal;
    }
    let path = match inside.strip_prefix(['\'', '"']) {
        Some(key) => format!("'{name}.{}'", key.trim_end_matches(['\'', '"'])),
        None if inside.parse::<i64>().is_ok() => format!("'{name}[{inside}]'"),
        None => format!("f'{name}[{{{inside}}}]'"),
    };
    refusal.with_help(format!("put the index in the path: vars[{path}]"))
}

impl<'c> Compiler<'c> {
    /// Whether `name` is sure to mean a variable here.
    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.vocabulary.has_names
            && !self.has_outer_locals
            && self.locals.get(name).is_none()
            && self.global(name).is_none()
    }

    #[inline(never)]
    pub(super) fn read_name(&mut self, path: &str, span: Span) -> Result<()> {
        let path = self.path(path)?;
        self.out.emit(Instruction::GetName(path), span);
        Ok(())
    }

    /// Compiles `owner.name`, where the name may be a key.
    #[inline(never)]
    pub(super) fn key_or_attribute(&mut self, node: &Node, owner: &Node, name: Span) -> Result<()> {
        if let Some(path) = self.dotted_name(node)? {
            return self.read_name(&path, node.span);
        }
        self.nested(owner)?;
        let key = self.path(&self.name(name)?)?;
        self.out.emit(Instruction::KeyOrAttribute(key), node.span);
        Ok(())
    }

    /// The path that `node` is, if it is a variable and its keys.
    #[inline(never)]
    fn dotted_name(&self, whole: &Node) -> Result<Option<String>> {
        let (mut node, mut steps) = (whole, Vec::new());
        while let NodeKind::Attribute(owner, name) = node.kind
            && steps.len() < SOURCE_NESTING
        {
            steps.push(self.name(name)?);
            node = &self.ast[owner];
        }
        let NodeKind::Name(first) = node.kind else { return Ok(None) };
        steps.push(self.name(first)?);
        steps.reverse();
        Ok(self.is_variable(&steps[0]).then(|| steps.join(".")))
    }
}
