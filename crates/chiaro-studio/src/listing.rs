//! Text whose lines know the source that they came from.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use chiaro::{Options, SourceMap};
use chiaro_ir::Module;
use chiaro_source::{Budget, Loc};
use chiaro_spirv_words::{self as words, op};
use similar::{Algorithm, DiffTag};

/// After this, a diff is coarser.
const DIFF_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default)]
pub struct Listing(pub Vec<(String, Loc)>);

impl Listing {
    pub fn unlinked(text: &str) -> Listing {
        Listing(text.lines().map(|line| (line.to_owned(), Loc::default())).collect())
    }

    pub fn of_ir(module: &Module) -> Listing {
        let (text, marks) = chiaro_ir::text::print_located(module);
        let (mut listing, mut marks, mut end) = (Listing::unlinked(&text), marks.into_iter().peekable(), 0);
        for (line, loc) in &mut listing.0 {
            end += line.len() + 1;
            while let Some((_, marked)) = marks.next_if(|mark| mark.0 < end) {
                *loc = marked;
            }
        }
        listing
    }

    /// A function's text has one line for each instruction, and a switch also has one for each case and to close.
    pub fn link_dxil(&mut self, module: Module, options: &Options) {
        let Ok((llvm, _)) = chiaro_dxil::lower(module, &options.for_dxil(None), &Budget::default()) else { return };
        let mut lines = self.0.iter_mut();
        for (_, body) in llvm.bodies() {
            lines.find(|line| line.0.starts_with("define "));
            let is_instruction = |line: &str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
            let own = lines.by_ref().take_while(|line| line.0 != "}").filter(|line| is_instruction(&line.0));
            own.zip(body.insts()).for_each(|(line, inst)| line.1 = body.inst(inst).loc);
        }
    }

    /// `with_lines` is the same module with `OpLine`s, written from `module`. Each instruction's text is one line.
    pub fn link_spirv(&mut self, with_lines: &[u8], module: &Module, sources: &SourceMap) {
        let locs = module.functions.iter().flat_map(|function| function.values().map(|value| function.loc_of(value)));
        let locs: BTreeMap<_, _> = locs
            .filter_map(|loc| sources.position(loc).map(|at| ((at.file.as_bytes().to_vec(), at.line), loc)))
            .collect();
        let words = words::to_words(with_lines).unwrap_or_default();
        let Ok(spirv) = words::Module::parse(&words) else { return };
        let (mut lines, mut current) =
            (self.0.iter_mut().skip_while(|line| !line.0.contains("= OpFunction ")), Loc::default());
        for inst in spirv.instructions.iter().skip_while(|inst| inst.opcode != op::Function) {
            match inst.opcode {
                op::Line => {
                    current = locs
                        .get(&(words::read_string(spirv.def(inst.arg(0)).args), inst.arg(1)))
                        .copied()
                        .unwrap_or_default()
                }
                op::NoLine => current = Loc::default(),
                opcode => {
                    current = if matches!(opcode, op::Label | op::FunctionEnd) { Loc::default() } else { current };
                    lines.next().into_iter().for_each(|line| line.1 = current);
                }
            }
        }
    }

    /// Each line of both, marked `+`, `-` or as unchanged. Passes renumber values, so numbers are not compared.
    pub fn changes_from<'a>(&'a self, earlier: &'a Listing) -> Vec<(&'a (String, Loc), &'static str)> {
        let [old, new] =
            [earlier, self].map(|listing| listing.0.iter().map(|line| without_numbering(&line.0)).collect::<Vec<_>>());
        let mut lines = Vec::new();
        for change in
            similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(Instant::now() + DIFF_TIME))
        {
            let (tag, old, new) = change.as_tag_tuple();
            if tag != DiffTag::Equal {
                lines.extend(earlier.0[old].iter().map(|line| (line, "-")));
            }
            lines.extend(self.0[new].iter().map(|line| (line, if tag == DiffTag::Equal { "" } else { "+" })));
        }
        lines
    }
}

fn without_numbering(line: &str) -> String {
    let mut pieces = line.trim_start().split_inclusive(['%', '$']);
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()))).collect()
}
