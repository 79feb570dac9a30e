//! The text form of a module. docs/ir.md gives its syntax.
//!
//! Printing and parsing keep everything but source positions, `nop`s and types that nothing uses. What is parsed has
//! positions in the text.

mod body;
mod fields;
mod lex;
mod parse;
mod print;

use chiaro_source::{Budget, Loc, Result};

use crate::{Context, Function, Length, Module, TypeKind};

/// The first word of the text, which the version follows.
pub const HEADER: &str = "chiaro-ir";
const VERSION: u32 = 1;

pub fn print(module: &Module) -> String {
    print_located(module).0
}

/// Also gives, in order, an offset on the line of each global, function and instruction, with its source position.
pub fn print_located(module: &Module) -> (String, Vec<(usize, Loc)>) {
    print::Printer::new(&module.cx, &module.functions).module(module)
}

/// One function with no declarations, for reading. Callees show as numbers.
pub fn print_function(cx: &Context, function: &Function) -> String {
    print::Printer::new(cx, &[]).lone_function(function)
}

/// Parses and verifies a module. `start` is the position of the text's first byte.
pub fn parse(text: &str, start: Loc, budget: &Budget) -> Result<Module> {
    let mut module = parse::Parser::new(text, start, budget)?.module()?;
    crate::verify(&module)?;
    let mut extents = crate::Extents::default();
    for ty in module.cx.types.interned() {
        let first = module.cx.types.as_struct(ty).and_then(|it| it.members.first());
        extents.check(&module.cx.types, ty, budget, first.map_or(start, |member| member.loc))?;
        if let TypeKind::Array(_, Length::Specialised(id)) = module.cx.types.kind(ty) {
            module.cx.settle_length(id);
        }
    }
    Ok(module)
}
