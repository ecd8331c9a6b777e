//! Moving what a session still holds to a fresh arena, with its aliasing kept. Nothing here recurses.

use super::Arena;
use super::objects::{BLOCK_BYTES, Match, Objects};
use crate::base::platform::HashMap;
use crate::data::{Dict, FieldNames, Id, Text, Val};
use crate::semantics::int;

struct Mover<'m> {
    from: &'m mut Objects,
    to: Objects,
    moved: HashMap<Val, Id>,
    /// The methods whose receivers have not been moved yet, and the same for lists and dicts.
    pending: Vec<Val>,
    bytes: usize,
}

fn add<T>(pool: &mut Vec<T>, object: T) -> (Id, usize) {
    pool.push(object);
    (Id::new(pool.len() - 1), size_of::<T>() + BLOCK_BYTES)
}

impl Mover<'_> {
    fn forward(&mut self, value: &mut Val) {
        let old = *value;
        let (Val::List(id)
        | Val::Tuple(id)
        | Val::Range(id)
        | Val::Keys(id)
        | Val::Values(id)
        | Val::Items(id)
        | Val::Dict(id)
        | Val::Big(id)
        | Val::Delta(id)
        | Val::Decimal(id)
        | Val::ZonedTime(id)
        | Val::ZonedDateTime(id)
        | Val::Match(id)
        | Val::Method(id)
        | Val::Opaque(id)) = value
        else {
            return;
        };
        if let Some(&new) = self.moved.get(&old) {
            *id = new;
            return;
        }
        let (Self { from, to, bytes, .. }, at) = (&mut *self, id.index());
        let (new, size) = match old {
            Val::Dict(_) => add(&mut to.dicts, std::mem::take(&mut from.dicts[at])),
            Val::Big(_) => {
                *bytes += 8 * int::words(&from.bigs[at]);
                add(&mut to.bigs, std::mem::take(&mut from.bigs[at]))
            }
            Val::Delta(_) => add(&mut to.deltas, from.deltas[at]),
            Val::Decimal(_) => {
                *bytes += from.decimals[at].bytes();
                add(&mut to.decimals, std::mem::take(&mut from.decimals[at]))
            }
            Val::ZonedTime(_) | Val::ZonedDateTime(_) => add(&mut to.moments, from.moments[at]),
            Val::Match(_) => {
                let Match { subject, slots, names } = &mut from.matches[at];
                *bytes += size_of::<u32>() * slots.capacity()
                    + names.iter().flat_map(|names| names.keys()).map(|name| 64 + name.len()).sum::<usize>();
                add(&mut to.matches, Match { subject: *subject, slots: std::mem::take(slots), names: names.take() })
            }
            Val::Method(_) => add(&mut to.methods, from.methods[at]),
            Val::Opaque(_) => add(&mut to.opaques, from.opaques[at].clone()),
            _ => add(&mut to.lists, std::mem::take(&mut from.lists[at])),
        };
        if let Val::Tuple(_) = old
            && let Some(names) = from.fields.remove(id)
        {
            *bytes += 2 * size_of::<(Id, FieldNames)>();
            to.fields.insert(new, names);
        }
        (*id, *bytes) = (new, *bytes + size);
        self.moved.insert(old, new);
        self.pending.push(*value);
    }

    fn finish(&mut self) {
        while let Some(value) = self.pending.pop() {
            match value {
                Val::Dict(id) => {
                    let mut dict = std::mem::take(&mut self.to.dicts[id.index()]);
                    dict.keys_and_values().for_each(|value| self.forward(value));
                    self.bytes += (dict.view().entries.len() + 2) * Dict::ENTRY_BYTES;
                    self.to.dicts[id.index()] = dict;
                }
                Val::List(id) | Val::Tuple(id) | Val::Range(id) | Val::Keys(id) | Val::Values(id) | Val::Items(id) => {
                    let mut items = std::mem::take(&mut self.to.lists[id.index()]);
                    items.iter_mut().for_each(|item| self.forward(item));
                    items.shrink_to_fit();
                    self.bytes += size_of_val(&items[..]);
                    self.to.lists[id.index()] = items;
                }
                Val::Method(id) => {
                    let mut receiver = self.to.methods[id.index()].0;
                    self.forward(&mut receiver);
                    self.to.methods[id.index()].0 = receiver;
                }
                _ => {}
            }
        }
    }
}

impl Arena {
    /// At least the size of what `pending` leads to, unless that is too many values to go through in no time.
    pub fn size_if_few(&self, mut pending: Vec<Val>) -> Option<usize> {
        const FEW: usize = 1024;
        let (mut bytes, mut room) = (0_usize, FEW.checked_sub(pending.len())?);
        while let Some(value) = pending.pop() {
            let own = match value {
                Val::Str(text) => text.range().len(),
                Val::Big(id) => 8 * int::words(&self.objects.bigs[id.index()]),
                Val::Decimal(id) => self.objects.decimals[id.index()].bytes(),
                Val::List(id) | Val::Tuple(id) | Val::Range(id) | Val::Keys(id) | Val::Values(id) | Val::Items(id) => {
                    let items = &self.objects.lists[id.index()];
                    room = room.checked_sub(items.len())?;
                    pending.extend(items);
                    0
                }
                Val::Dict(id) => {
                    let entries = self.objects.dicts[id.index()].view().entries;
                    room = room.checked_sub(2 * entries.len())?;
                    pending.extend(entries.iter().flat_map(|entry| [entry.key, entry.value]));
                    0
                }
                Val::Match(id) => self.objects.matches[id.index()].subject.range().len(),
                Val::Method(_) => return None,
                _ => 0,
            };
            bytes = bytes.saturating_add(own + BLOCK_BYTES);
        }
        Some(bytes)
    }

    /// Keeps only what `roots` lead to, and gives its size. None of it may be in a document.
    pub fn collect<'r>(&mut self, roots: impl Iterator<Item = &'r mut Val>) -> usize {
        let mut roots: Vec<_> = roots.collect();
        let mut mover = Mover {
            from: &mut self.objects,
            to: Objects::default(),
            moved: HashMap::default(),
            pending: Vec::new(),
            bytes: 0,
        };
        roots.iter_mut().for_each(|root| mover.forward(root));
        mover.finish();
        let Mover { to: mut objects, bytes, .. } = mover;

        let Objects { lists, dicts, methods, matches, .. } = &mut objects;
        let held = lists
            .iter_mut()
            .flatten()
            .chain(dicts.iter_mut().flat_map(Dict::keys_and_values))
            .chain(methods.iter_mut().map(|method| &mut method.0));
        let strings = held
            .chain(roots.iter_mut().map(|root| &mut **root))
            .filter_map(|value| if let Val::Str(text) = value { Some(text) } else { None });
        // Strings can be parts of one another, so those that overlap are copied as one.
        let mut texts: Vec<_> = strings.chain(matches.iter_mut().map(|found| &mut found.subject)).collect();
        texts.sort_unstable_by_key(|text| text.range().start);
        let (mut kept, mut copied_to) = (String::new(), 0);
        for text in texts {
            let range = text.range();
            let end = copied_to.max(range.end);
            kept.push_str(&self.text[copied_to.max(range.start)..end]);
            (*text, copied_to) = (Text::new(kept.len() - (end - range.start), range.len()), end);
        }
        (self.text, self.objects) = (kept, objects);
        bytes + self.text.len()
    }
}
