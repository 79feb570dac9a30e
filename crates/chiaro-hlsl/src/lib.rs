//! The HLSL front end: tokens in, IR out.
//!
//! HLSL cannot be parsed without knowing what names mean, so [`parse`] hands each construct to [`check`] as soon as it
//! is complete, and the only tree is the typed one, [`hir`]. A [`template`] is kept as a position in the tokens and is
//! parsed for each set of arguments. Every function is checked; [`lower`] builds IR for those that an entry reaches.

#[macro_use]
extern crate chiaro_front;

mod check;
mod hir;
mod lookup;
mod lower;
mod parse;
mod reader;
mod scope;
mod template;
mod word;

pub use chiaro_hlsl_decl::{DefaultLinkage, Options, Profile, Target, Version};
use chiaro_hlsl_decl::{TypeTable, Unit};
use chiaro_ir::Module;
use chiaro_pp::Token;
use chiaro_source::{Budget, Diagnostics, Interner};

/// Compiles a preprocessed source, which ends with an `End` token. Gives nothing if it reported an error.
pub fn compile(
    tokens: &[Token],
    names: &mut Interner,
    options: &Options,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let (tokens, packing) = parse::take_directives(tokens, names, diagnostics);
    let types = TypeTable::new(options.native_16bit);
    let unit = Unit { options, budget, names, diagnostics, types, streams: Vec::new(), partitioning: None };
    let mut reader = reader::Reader::new(unit, &tokens, packing);
    reader.module.cx.debug = options.debug_info.then(Box::default);
    reader.translation_unit();
    let reader::Reader { mut unit, hir, mut module, lowered, .. } = reader;
    if !unit.diagnostics.has_errors() {
        lower::program(&mut unit, &hir, lowered, &mut module);
    }
    (!unit.diagnostics.has_errors()).then_some(module)
}
