//! What compiled code shows of a slip. It is looked through only after a run has failed or given nothing.

use crate::base::error::{Error, error};
use crate::compiler::bytecode::{Code, Instruction, Placed};
use crate::data::Id;
use crate::runtime::builtins::{self, Effect};

impl Code {
    /// The names that it assigns to, as they are written.
    pub fn assigned_names(&self) -> impl Iterator<Item = &str> {
        let stores = self.instructions.iter().filter(|placed| matches!(placed.instruction, Instruction::Store(_)));
        stores.filter_map(|store| {
            self.source[store.span.range()].split(|c: char| !c.is_alphanumeric() && c != '_').next()
        })
    }

    /// A hint for code that never sets `result`, unless it seems to be run for what it changes.
    pub fn missing_result(&self) -> Option<Error> {
        use Instruction::{
            Call, CallAttribute, CallBuiltin, CallMethod, Pop, ReturnLocal, SetPath, SetVariable, Store,
        };
        let [body @ .., last, Placed { instruction: ReturnLocal(result), .. }] = &self.instructions[..] else {
            return None;
        };
        let is_call = |placed: &Placed| match placed.instruction {
            CallBuiltin(entry, _) => {
                let function = Id::new(entry.into());
                matches!(builtins::effect(function), Effect::Writes | Effect::Updates)
                    || builtins::name_of(function) == "shuffle"
            }
            instruction => matches!(instruction, Call(_) | CallMethod(_) | CallAttribute(..)),
        };
        let drops_a_value = matches!(last.instruction, Pop) && !body.last().is_some_and(is_call);
        let changes_something = self.instructions.windows(2).any(|pair| match pair[1].instruction {
            Pop => is_call(&pair[0]),
            instruction => matches!(instruction, SetVariable(_) | SetPath),
        });
        let sets_result =
            self.instructions.iter().any(|placed| matches!(placed.instruction, Store(slot) if slot == *result));
        if sets_result || changes_something && !drops_a_value {
            return None;
        }
        let hint = error!(Name, "the code never sets 'result', so its result is empty").at(last.span);
        Some(hint.with_help("only a lone expression gives its value; after a statement, write: result = ..."))
    }
}
