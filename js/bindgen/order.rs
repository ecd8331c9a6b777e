//! Puts a module's functions in the order of their names. Like code then stands together, and compresses 5% better.

use anyhow::Result;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser, Payload, TypeRef,
};

struct Order {
    /// For each function in the new order, its old place among those that the module defines.
    old_places: Vec<usize>,
    /// Imported functions have the first indexes, and keep them.
    new_indexes: Vec<u32>,
}

/// The names themselves are left out of the result.
pub fn by_name(module: &[u8]) -> Result<Vec<u8>> {
    let mut imported = 0;
    let mut names = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::FunctionSection(functions) => names.resize(imported + functions.count() as usize, ""),
            Payload::CustomSection(section) => read_names(&section, &mut names)?,
            _ => {}
        }
    }
    let mut old_places = Vec::from_iter(0..names.len() - imported);
    old_places.sort_by_key(|&place| names[imported + place]);
    let mut new_indexes = Vec::from_iter(0..names.len() as u32);
    for (new, old) in old_places.iter().enumerate() {
        new_indexes[imported + old] = (imported + new) as u32;
    }
    let mut ordered = Module::new();
    Order { old_places, new_indexes }.parse_core_module(&mut ordered, Parser::new(0), module)?;
    Ok(ordered.finish())
}

fn read_names<'m>(section: &CustomSectionReader<'m>, names: &mut [&'m str]) -> Result<()> {
    let KnownCustom::Name(kinds) = section.as_known() else { return Ok(()) };
    for kind in kinds {
        let Name::Function(functions) = kind? else { continue };
        for naming in functions {
            let naming = naming?;
            names[naming.index as usize] = naming.name;
        }
    }
    Ok(())
}

impl Reencode for Order {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, Error> {
        Ok(self.new_indexes[old as usize])
    }

    fn parse_function_section(&mut self, out: &mut FunctionSection, old: FunctionSectionReader) -> Result<(), Error> {
        let types = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        for &place in &self.old_places {
            out.function(types[place]);
        }
        Ok(())
    }

    fn parse_code_section(&mut self, out: &mut CodeSection, old: CodeSectionReader) -> Result<(), Error> {
        let bodies = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        for place in self.old_places.clone() {
            self.parse_function_body(out, bodies[place].clone())?;
        }
        Ok(())
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader) -> Result<(), Error> {
        Ok(())
    }
}
