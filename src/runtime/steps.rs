//! Going into a container that a variable holds: by a subscript, or item by item for a template's `each`.

use super::Runtime;
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::data::path::position;
use crate::data::{Id, Key, Val};
use crate::semantics::spelling::most_similar;

impl Runtime<'_> {
    /// `owner[step]`.
    pub fn step(&mut self, owner: Val, step: Val) -> Result<Val> {
        match owner {
            Val::Dict(dict) => match self.heap.look_up(dict, step, &mut self.meter)? {
                Some(value) => self.heap.readable(value),
                None => Err(self.missing_key(dict, step)?),
            },
            Val::Tuple(tuple)
                if let Val::Str(name) = step
                    && let Some(item) = self.heap.field(tuple, self.heap.text(name)) =>
            {
                self.heap.readable(item)
            }
            Val::List(_) | Val::Tuple(_) if !step.is_integer() => {
                fail!(Type, "{} indices must be integers, not {}", owner.type_name(), step.type_name())
            }
            Val::List(list) | Val::Tuple(list) => {
                let items = self.heap.list(list);
                match step.as_small().and_then(|index| position(index, items.len())) {
                    Some(at) => self.heap.readable(items[at]),
                    None => fail!(Index, "{} index out of range, for a length of {}", owner.type_name(), items.len()),
                }
            }
            _ => fail!(Type, "only a dict, a list or a tuple takes a subscript, not '{}'", owner.type_name()),
        }
    }

    #[cold]
    fn missing_key(&mut self, dict: Id, key: Val) -> Result<Error> {
        let written = self.str_of(key)?;
        let written = self.heap.text(written);
        let keys = self.heap.dict(dict).entries.iter().map(|entry| self.heap.key_of(entry).name());
        let nearest = match most_similar(written, keys, &mut self.meter)? {
            Some((nearest, _)) => format!("; the nearest is {}", Quoted(nearest)),
            None => String::new(),
        };
        Ok(match key {
            Val::Str(_) => error!(Key, "the dict has no key {}{nearest}", Quoted(written)),
            _ => error!(Key, "the dict has no key that is the {} {}{nearest}", key.type_name(), Quoted(written)),
        })
    }

    /// Opens a loop whose item has this name. Gives what [`Self::next_round`] is to take the items from.
    pub fn open_loop(&mut self, name: Key, items: Val) -> Result<Val> {
        let items = match items {
            Val::List(_) | Val::Tuple(_) | Val::Dict(_) | Val::Range(_) => items,
            Val::Keys(_) | Val::Values(_) | Val::Items(_) => Val::List(self.listed(items)?),
            _ => fail!(Type, "each takes a list, a tuple, a range or a dict, not '{}'", items.type_name()),
        };
        let count = self.length(items)?.unwrap_or(0);
        self.store.open_loop(name, count, &mut self.heap, &mut self.meter)?;
        Ok(items)
    }

    /// Begins the next round of the innermost loop, or else closes it. Says whether there is a round.
    pub fn next_round(&mut self, items: Val) -> bool {
        let item = self.store.next_position().and_then(|at| match items {
            Val::List(list) | Val::Tuple(list) => self.heap.list(list).get(at as usize).copied(),
            Val::Dict(dict) => self.heap.dict(dict).entries.get(at as usize).map(|entry| entry.key),
            Val::Range(range) => Some(self.heap.range(range).item(at)),
            _ => None,
        });
        match item {
            Some(item) => self.store.begin_round(item),
            None => self.store.close_loop(),
        }
        item.is_some()
    }
}
