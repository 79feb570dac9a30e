//! Where each instruction came from, and the text of the source files.

use chiaro_ir::Value;
use chiaro_source::{Loc, SourceMap};
use chiaro_spirv_words::op;
use rustc_hash::FxHashMap;

use super::code::Operands;
use super::sections::MAX_WORDS;
use super::{Id, Writer};

/// The most text in one instruction, beside its other operands and the closing zero.
const MOST_BYTES: usize = 4 * (MAX_WORDS - 5);

pub(super) struct Lines<'a> {
    sources: &'a SourceMap,
    files: FxHashMap<&'a str, Id>,
    /// The block that has the latest `OpLine`, and the position that it gives.
    latest: (Id, Loc),
}

/// A file's text, up to any zero byte, as one or more strings that each fit an instruction.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.split('\0').next();
    std::iter::from_fn(move || {
        let (piece, after) = rest?.split_at(rest?.floor_char_boundary(MOST_BYTES));
        rest = Some(after).filter(|after| !after.is_empty());
        Some(piece)
    })
}

impl<'a> Writer<'a> {
    /// Starts to record lines, and names the source files, with their text if the options ask for it.
    pub(super) fn record_lines(&mut self, sources: &'a SourceMap) {
        self.lines = Some(Lines { sources, files: FxHashMap::default(), latest: (0, Loc::default()) });
        let [language, version] = self.language();
        for (name, text) in sources.files() {
            let file = self.file(name);
            if !self.options.embed_source {
                self.out.sources.push(op::Source, &[&[language, version, file]]);
                continue;
            }
            let mut head: (u32, &[u32]) = (op::Source, &[language, version, file]);
            for piece in pieces(text) {
                self.out.sources.push_text(head.0, head.1, piece, &[]);
                head = (op::SourceContinued, &[]);
            }
        }
    }

    fn file(&mut self, name: &'a str) -> Id {
        let Some(lines) = &mut self.lines else { return 0 };
        *lines.files.entry(name).or_insert_with(|| {
            let id = self.out.new_id();
            self.out.strings.push_text(op::String, &[id], name, &[]);
            id
        })
    }

    /// Gives the instructions that follow the position of the one that they are written for.
    pub(super) fn note_line(&mut self, value: Value) {
        if self.debugger.is_some() {
            return self.mark_for_debugger(value);
        }
        let here = (self.flow.block, self.loc);
        let Some(lines) = self.lines.as_mut().filter(|lines| lines.latest != here) else { return };
        lines.latest = here;
        let Some(position) = lines.sources.position(self.loc) else { return };
        let file = self.file(position.file);
        self.push(op::Line, 0, 0, Operands(&[file], &[position.line, position.column], &[]), true);
    }
}
