//! Bytecode as text, beside the source that it came from.

use std::fmt::Write;

use crate::base::error::{Quoted, error, locate_all};
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::data::{Id, Val};
use crate::runtime::builtins::name_of;
use crate::semantics::float;
use crate::semantics::text::prefix;

/// `whole` is the source that its spans point into.
pub(crate) fn disassemble(code: &Code, whole: &str) -> String {
    let mut places: Vec<_> = code.instructions.iter().map(|placed| error!(Syntax, "").at(placed.span)).collect();
    locate_all(&mut places, whole);
    let mut listing = String::new();
    for (at, (&Placed { instruction, span }, place)) in code.instructions.iter().zip(&places).enumerate() {
        let source = &whole[span.range()];
        let debug = format!("{instruction:?}");
        let name = debug.split('(').next().unwrap_or_default();
        let place = format!("{}:{}", place.line().unwrap_or(1), place.column().unwrap_or(1));
        let shown = prefix(source, 60).split(char::is_control).next().unwrap_or_default();
        let cut = if shown.len() < source.len() { " ..." } else { "" };
        let line = format!("{at:>4}  {name:<15}{:<24} {place:<7}{shown}{cut}", operands(code, instruction, source));
        let _ = writeln!(listing, "{}", line.trim_end());
    }
    listing
}

fn constant(value: Val) -> String {
    match value {
        Val::Int(n) => n.to_string(),
        Val::Float(x) => float::repr(x.get()).to_owned(),
        Val::Function(id) => name_of(id).into(),
        Val::Module(module) => module.name().into(),
        _ => format!("{value:?}"),
    }
}

fn operands(code: &Code, instruction: Instruction, source: &str) -> String {
    use Instruction::*;
    match instruction {
        Int(n) | AddInt(n) | SubtractInt(n) | MultiplyInt(n) => n.to_string(),
        Constant(at) => constant(code.constants[at as usize]),
        Text(len, start) => Quoted(&code.text[start as usize..][..len.into()]).to_string(),
        LongText(at) => match code.constants[at as usize] {
            Val::Str(text) => Quoted(&code.text[text.range()]).to_string(),
            other => constant(other),
        },
        Big(at) => format!("{} bits", code.bigs[at as usize].bits()),
        Load(slot) | FindLocal(slot) | Store(slot) | Reset(slot) | ReturnLocal(slot) => format!("local {slot}"),
        GetVariable(at) | SetVariable(at) | HasVariable(at) | GetName(at) | KeyOrAttribute(at) => {
            Quoted(code.path(at).text()).to_string()
        }
        FindName(at) | EmitVariable(at) | EmitName(at) | EmitIfDefined(at) | OpenLoop(at) => {
            Quoted(code.path(at).text()).to_string()
        }
        EmitText => Quoted(source).to_string(),
        EmitMacro(site) => {
            let site = &code.macros[site as usize];
            format!("{}, {}", Quoted(&code.source[site.name.range()]), site.count)
        }
        KeepIfFound(target) => format!("to {target}"),
        NextRound(target) => format!("else to {target}"),
        Pay(price) => price.to_string(),
        Perform(count, _, step) => format!("step {step}, {count}"),
        Unary(op) => op.symbol().into(),
        Binary(op) => op.symbol().into(),
        BinaryInt(op, n) => format!("{} {n}", op.symbol()),
        Augment(op) => format!("{}=", op.symbol()),
        Compare(op) => op.symbol().into(),
        CompareInt(op, n) => format!("{} {n}", op.symbol()),
        Among(op, count) => format!("{} {count} items", op.symbol()),
        JumpUnless(op, target) => format!("{}, to {target}", op.symbol()),
        JumpUnlessInt(op, n, target) => format!("{} {n}, to {target}", op.symbol()),
        CompareAndGoOn(op, target) => format!("{}, else to {target}", op.symbol()),
        Jump(target) | JumpIfFalse(target) | KeepIfFalse(target) | KeepIfTrue(target) => format!("to {target}"),
        List(count) | Tuple(count) | Insert(count) | Unpack(count) | Concatenate(count) | CallMethod(count) => {
            count.to_string()
        }
        FormatWith(at) => Quoted(&code.source[code.specs[at as usize].1.range()]).to_string(),
        FillLayout(at) | ModuloLayout(at) => code.layouts[at as usize].conversions.to_string(),
        Format(Some(conversion)) | Convert(conversion) => format!("{conversion:?}").to_lowercase(),
        Attribute(entry) | LoadMethod(entry) => name_of(Id::new(entry.into())).into(),
        TryKey(at, target) | TryIndex(at, target) => format!("{}, to {target}", Quoted(code.path(at.into()).text())),
        CallBuiltin(entry, count) | CallAttribute(entry, count) => {
            format!("{}, {count}", name_of(Id::new(entry.into())))
        }
        Call(site) => {
            let site = &code.calls[site as usize];
            site.keywords.iter().fold(site.count.to_string(), |text, keyword| text + ", " + keyword + "=")
        }
        Add | Subtract | Multiply | Divide | Step | Emit | BeginCapture | Capture => String::new(),
        GetPath | SetPath | HasPath | Pop | Duplicate | Swap | EmptyDict | Merge | Freeze | Format(None) | Return => {
            String::new()
        }
    }
}
