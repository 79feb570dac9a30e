//! Text whose lines know the source that they came from.

use std::time::{Duration, Instant};

use chiaro::{Options, Target};
use chiaro_ir::Module;
use chiaro_source::{Budget, Loc};
use similar::{Algorithm, DiffTag};

/// After this, a diff is coarser.
const DIFF_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default)]
pub struct Listing(pub Vec<(String, Loc)>);

impl Listing {
    fn unlinked(text: &str) -> Listing {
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

    /// The disassembly of the binary that was written from `module`.
    pub fn of_output(binary: &[u8], module: Module, target: Target, options: &Options) -> Result<Listing, String> {
        let mut listing = Listing::unlinked(&chiaro::disassemble(binary)?);
        if target == Target::Dxil {
            listing.link_dxil(module, options);
        }
        Ok(listing)
    }

    /// A function's text has one line for each instruction, and a switch also has one for each case and to close.
    fn link_dxil(&mut self, module: Module, options: &Options) {
        let Ok((llvm, _)) = chiaro_dxil::lower(module, &options.for_dxil(None), &Budget::default()) else { return };
        let mut lines = self.0.iter_mut();
        for (_, body) in llvm.bodies() {
            lines.find(|line| line.0.starts_with("define "));
            let is_instruction = |line: &str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
            let own = lines.by_ref().take_while(|line| line.0 != "}").filter(|line| is_instruction(&line.0));
            own.zip(body.insts()).for_each(|(line, inst)| line.1 = body.inst(inst).loc);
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
