//! From a plan to the VM's bytecode. Nothing is emitted for a plan with a fault anywhere in it.
//!
//! A plan jumps back, which Python source never does, so each step pays for its own instructions as it begins.

use super::Tools;
use super::shape::Part;
use crate::base::error::{Quoted, Result, Span, error};
use crate::base::meter::Meter;
use crate::base::platform::HashMap;
use crate::compiler::bytecode::{Code, Instruction};
use crate::compiler::compile::emitter::{Emitter, Jumps};
use crate::data::{Id, Val, Value};
use crate::runtime::builtins;
use crate::semantics::operators::Comparison;

/// The local that counts the steps.
pub(super) const STEP_COUNT: u32 = 0;

pub(super) struct Output {
    pub code: Code,
    pub paths: Vec<(u32, String)>,
    pub names: Vec<(String, u32)>,
}

pub(super) fn compile(plan: &Value, tools: &Tools, meter: &mut Meter) -> Result<Output> {
    let mut compiler = Compiler {
        tools,
        meter,
        out: Emitter::default(),
        paths: Vec::new(),
        names: Vec::new(),
        source: String::new(),
        slots: HashMap::default(),
        breaks: None,
    };
    compiler.out.local(Val::Int(0));
    compiler.out.code.constants.push(Val::Int(tools.max_steps.try_into().unwrap_or(i64::MAX)));
    let plan = Part { json: plan.clone(), path: String::new() };
    plan.allow("steps")?;
    // Which variables there are is known only at the end, so that is where they are read from the host's.
    let mut to_start = compiler.jump(Instruction::Jump);
    compiler.steps(Some(plan.required("steps")?))?;
    compiler.emit(Instruction::ReturnLocal(STEP_COUNT));
    compiler.out.land(&mut to_start);
    for (name, slot) in compiler.names.clone() {
        compiler.text(&name)?;
        compiler.builtin("given", 1);
        compiler.emit(Instruction::Store(slot));
    }
    compiler.emit(Instruction::Jump(1));
    let Compiler { out, source, paths, names, .. } = compiler;
    // The steps pay for themselves, which leaves reading the variables.
    let code = Code { source: source.into(), price: 8 * names.len(), ..*out.finish() };
    Ok(Output { code, paths, names })
}

struct Compiler<'c, 'm> {
    tools: &'c Tools,
    meter: &'c mut Meter<'m>,
    out: Emitter,
    paths: Vec<(u32, String)>,
    names: Vec<(String, u32)>,
    /// What stands for the source: a byte for each step, and the name of each variable that is read.
    source: String,
    slots: HashMap<String, u32>,
    /// The jumps of the `break`s in the innermost loop, if there is one.
    breaks: Option<Jumps>,
}

impl Compiler<'_, '_> {
    /// A place in the current step.
    fn span(&self) -> Span {
        Span::new(self.source.len().saturating_sub(1), self.source.len())
    }

    fn emit(&mut self, instruction: Instruction) {
        self.out.emit(instruction, self.span());
    }

    fn jump(&mut self, instruction: fn(u32) -> Instruction) -> Jumps {
        let mut jump = Jumps::NONE;
        self.out.jump(&mut jump, instruction, self.span());
        jump
    }

    fn builtin(&mut self, name: &str, count: u32) {
        let global = || if let Some(Val::Function(id)) = builtins::global(name) { Some(id) } else { None };
        self.emit(Instruction::CallBuiltin(
            builtins::plan::entry(name).or_else(global).map_or(0, Id::index) as u16,
            count,
        ));
    }

    fn text(&mut self, text: &str) -> Result<()> {
        self.meter.allocate(text.len())?;
        self.out.text(text, self.span());
        Ok(())
    }

    fn slot(&mut self, name: &str) -> Result<u32> {
        self.meter.allocate(3 * name.len())?;
        Ok(self.slots.get(name).copied().unwrap_or_else(|| {
            let slot = self.out.local(Val::Absent);
            self.slots.insert(name.into(), slot);
            self.names.push((name.into(), slot));
            slot
        }))
    }

    /// Pays for compiling a part, with its path.
    fn pay(&mut self, part: &Part, bytes: usize) -> Result<()> {
        self.meter
            .charge(16 + part.path.len() / 8)
            .and_then(|()| self.meter.allocate(bytes))
            .map_err(|error| part.refuse(error))
    }

    fn steps(&mut self, steps: Option<Part>) -> Result<()> {
        steps.map_or(Ok(()), |steps| steps.items()?.try_for_each(|step| self.step(&step)))
    }

    fn step(&mut self, step: &Part) -> Result<()> {
        self.pay(step, 512 + step.path.len())?;
        step.fields().map(drop)?;
        self.paths.push((self.source.len() as u32, step.path.clone()));
        self.source.push(' ');
        [Instruction::Load(STEP_COUNT), Instruction::Constant(0), Instruction::Int(0)]
            .into_iter()
            .for_each(|it| self.emit(it));
        let price = self.out.here() - 1;
        self.builtin("step", 3);
        self.emit(Instruction::Store(STEP_COUNT));
        let op = step.required("op")?;
        // A step with steps inside it is charged up to where they start.
        let mut inner_start = None;
        match op.name()? {
            "call" => step.allow("op tool args save_as").and_then(|()| self.call(step))?,
            "call_method" => step.allow("op target method args save_as").and_then(|()| self.call_method(step))?,
            "assign" => {
                step.allow("op var value")?;
                self.expression(&step.required("value")?)?;
                self.store(Some(step.required("var")?))?;
            }
            "foreach" => inner_start = Some(step.allow("op var in do").and_then(|()| self.foreach(step))?),
            "if" => inner_start = Some(step.allow("op cond then else").and_then(|()| self.branch(step))?),
            "break" => {
                step.allow("op")?;
                let span = self.span();
                let Some(breaks) = &mut self.breaks else {
                    return Err(step.refuse(error!(Request, "'break' is not inside a 'foreach'")));
                };
                self.out.jump(breaks, Instruction::Jump, span);
            }
            name => {
                return Err(op.refuse(error!(
                    Request,
                    "unknown op {}; the ops are call, call_method, assign, foreach, if and break",
                    Quoted(name)
                )));
            }
        }
        self.out.code.instructions[price].instruction =
            Instruction::Int((inner_start.unwrap_or(self.out.here()) - price + 4) as i32);
        Ok(())
    }

    fn store(&mut self, name: Option<Part>) -> Result<()> {
        let instruction = name.map_or(Ok(Instruction::Pop), |name| self.slot(name.name()?).map(Instruction::Store))?;
        self.emit(instruction);
        Ok(())
    }

    /// Refuses a name that the host has not registered as this kind of thing.
    fn unregistered(&self, kind: &str, name: &Part) -> crate::Error {
        let known = match self.tools.names(kind).join(", ") {
            names if names.is_empty() => "the host has none".into(),
            names => format!("the host has {names}"),
        };
        name.refuse(error!(
            NotAllowed,
            "there is no {kind} {}; {known}",
            Quoted(name.json.as_str().unwrap_or_default())
        ))
    }

    fn function(&mut self, kind: &str, name: &Part) -> Result<()> {
        let id = self.tools.vocabulary.find(&builtins::plan::member_key(kind, name.name()?, ""));
        id.map(|id| self.out.constant(Val::Function(id), self.span())).ok_or_else(|| self.unregistered(kind, name))
    }

    /// Calls what is on the stack.
    fn call_with<'a>(&mut self, arguments: impl Iterator<Item = (&'a str, Part)>) -> Result<()> {
        let each = arguments.map(|(name, value)| {
            self.meter.allocate(name.len()).and_then(|()| self.expression(&value)).map(|()| name.into())
        });
        let keywords: Box<[Box<str>]> = each.collect::<Result<_>>()?;
        self.out.call(keywords.len(), keywords, self.span());
        Ok(())
    }

    fn call_and_save(&mut self, step: &Part) -> Result<()> {
        self.call_with(step.optional("args").as_ref().map(Part::fields).transpose()?.into_iter().flatten())?;
        self.store(step.optional("save_as"))
    }

    fn call(&mut self, step: &Part) -> Result<()> {
        self.function("tool", &step.required("tool")?)?;
        self.call_and_save(step)
    }

    fn call_method(&mut self, step: &Part) -> Result<()> {
        let method = step.required("method")?;
        let known = self.tools.names("method");
        self.meter.charge(8 * known.len())?;
        if !known.contains(&method.name()?) {
            return Err(self.unregistered("method", &method));
        }
        self.operation(step, "method", "target", "method")?;
        self.call_and_save(step)
    }

    /// Gives where its inner steps start, as `branch` does.
    fn foreach(&mut self, step: &Part) -> Result<usize> {
        use Instruction::{AddInt, Compare, Int, Jump, JumpIfFalse, Load, Store};
        let (list, index) = (self.out.local(Val::Absent), self.out.local(Val::Absent));
        self.expression(&step.required("in")?)?;
        self.builtin("items", 1);
        [Store(list), Int(0), Store(index)].into_iter().for_each(|it| self.emit(it));
        let top = self.out.here();
        [Load(index), Load(list)].into_iter().for_each(|it| self.emit(it));
        self.builtin("len", 1);
        self.emit(Compare(Comparison::Less));
        let mut to_end = self.jump(JumpIfFalse);
        [Load(list), Load(index)].into_iter().for_each(|it| self.emit(it));
        // This pays for each turn, so that even a loop with no steps in it is metered.
        self.builtin("index", 2);
        self.store(Some(step.required("var")?))?;
        [Load(index), AddInt(1), Store(index)].into_iter().for_each(|it| self.emit(it));
        let (inner_start, outer) = (self.out.here(), self.breaks.replace(Jumps::NONE));
        self.steps(step.optional("do"))?;
        self.emit(Jump(top as u32));
        self.out.land(&mut to_end);
        if let Some(mut breaks) = std::mem::replace(&mut self.breaks, outer) {
            self.out.land(&mut breaks);
        }
        Ok(inner_start)
    }

    fn branch(&mut self, step: &Part) -> Result<usize> {
        self.expression(&step.required("cond")?)?;
        self.builtin("truth", 1);
        let inner_start = self.out.here();
        let mut to_else = self.jump(Instruction::JumpIfFalse);
        self.steps(step.optional("then"))?;
        let mut to_end = self.jump(Instruction::Jump);
        self.out.land(&mut to_else);
        self.steps(step.optional("else"))?;
        self.out.land(&mut to_end);
        Ok(inner_start)
    }

    /// A builtin of an expression and a name.
    fn operation(&mut self, part: &Part, builtin: &str, operand: &str, name: &str) -> Result<()> {
        self.expression(&part.required(operand)?)?;
        self.text(part.required(name)?.name()?).map(|()| self.builtin(builtin, 2))
    }

    /// A builtin of expressions. `fields` are the one that names it, and then those that hold them.
    fn of_expressions(&mut self, part: &Part, builtin: &str, fields: &str) -> Result<()> {
        part.allow(fields)?;
        let count = fields
            .split(' ')
            .skip(1)
            .try_fold(0, |count, field| self.expression(&part.required(field)?).map(|()| count + 1))?;
        self.builtin(builtin, count);
        Ok(())
    }

    fn expression(&mut self, part: &Part) -> Result<()> {
        self.pay(part, 128)?;
        match part.json.root {
            Val::Str(_) => self.text(part.json.as_str().unwrap_or_default())?,
            Val::Big(id) => self.out.big(part.json.document.big(id), self.span()),
            Val::List(_) => {
                let count = part.items()?.try_fold(0, |count, item| self.expression(&item).map(|()| count + 1))?;
                self.emit(Instruction::List(count));
            }
            Val::Dict(_) => self.object(part)?,
            Val::Opaque(_) => {
                return Err(part.refuse(error!(Request, "a plan is JSON; give the host's objects as variables")));
            }
            scalar => self.out.constant(scalar, self.span()),
        }
        Ok(())
    }

    fn object(&mut self, part: &Part) -> Result<()> {
        match (part.optional("ref"), part.optional("op"), part.optional("var")) {
            (Some(kind), ..) => match kind.name()? {
                "attr" => part.allow("ref obj name").and_then(|()| self.operation(part, "attr", "obj", "name")),
                "index" => self.of_expressions(part, "index", "ref list index"),
                _ => self
                    .function("ref", &kind)
                    .and_then(|()| self.call_with(part.fields()?.filter(|(name, _)| *name != "ref"))),
            },
            (_, Some(op), _) => match op.name()? {
                "map_attr" => {
                    part.allow("op list attr").and_then(|()| self.operation(part, "map_attr", "list", "attr"))
                }
                "filter_mask" => self.of_expressions(part, "filter_mask", "op items mask"),
                name @ ("len" | "sum") => self.of_expressions(part, name, "op value"),
                name => Err(op.refuse(error!(
                    Request,
                    "unknown op {} in an expression; the ops are map_attr, filter_mask, len and sum",
                    Quoted(name)
                ))),
            },
            (.., Some(name)) => {
                part.allow("var")?;
                let (slot, start) = (self.slot(name.name()?)?, self.source.len());
                // The VM takes the name for its message from the source.
                self.source.push_str(name.name()?);
                self.out.emit(Instruction::Load(slot), Span::new(start, self.source.len()));
                Ok(())
            }
            _ => Err(part.refuse(error!(Request, "an object in an expression needs 'var', 'ref' or 'op'"))),
        }
    }
}
