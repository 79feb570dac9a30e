//! From offsets to files, lines and columns.

use std::sync::Arc;

use crate::{Budget, Limit, Loc, Result, SourceFile, Span};

/// Every file that a compile has entered. A file that is included twice has two ranges of offsets.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    inclusions: Vec<Inclusion>,
}

/// One reading of a file.
#[derive(Clone, Debug)]
pub struct Inclusion {
    pub name: Arc<str>,
    pub file: Arc<SourceFile>,
    /// The offset of its first byte.
    pub start: u32,
    /// The `#include` that asked for it.
    pub included_at: Option<Loc>,
    renumberings: Vec<Renumbering>,
}

/// A `#line` directive, which holds for the lines after `after_line`.
#[derive(Clone, Debug)]
struct Renumbering {
    after_line: u32,
    number: u32,
    name: Arc<str>,
}

/// A position as a user sees it, after `#line`. Lines and columns start at 1, and columns count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Inclusion {
    /// The line of its file that holds one of its positions, from 0, whatever `#line` says.
    pub fn line_index(&self, at: Loc) -> u32 {
        self.file.line_of(at.0 - self.start).0
    }

    /// The offset just past its text, which also belongs to it.
    pub fn end(&self) -> u32 {
        self.start + self.file.text().len() as u32
    }
}

impl SourceMap {
    /// Gives a file the next range of offsets, and returns the first.
    pub fn add(
        &mut self,
        name: Arc<str>,
        file: Arc<SourceFile>,
        included_at: Option<Loc>,
        budget: &Budget,
    ) -> Result<u32> {
        let start = self.inclusions.last().map_or(1, |last| last.end() + 1);
        let end = u64::from(start) + file.text().len() as u64;
        let amount = if end < u64::from(u32::MAX) { end } else { u64::MAX };
        budget.check(Limit::SourceBytes, amount, included_at.unwrap_or_default())?;
        self.inclusions.push(Inclusion { name, file, start, included_at, renumberings: Vec::new() });
        Ok(start)
    }

    /// Makes the line after the one that holds `at` line `number`, of the file `name` if one is given.
    pub fn renumber(&mut self, at: Loc, number: u32, name: Option<&str>) {
        let Some(index) = self.index_of(at) else { return };
        let inclusion = &mut self.inclusions[index];
        let current = inclusion.renumberings.last().map_or(&inclusion.name, |last| &last.name);
        let name = name.map_or_else(|| current.clone(), Arc::from);
        let after_line = inclusion.line_index(at);
        inclusion.renumberings.push(Renumbering { after_line, number, name });
    }

    pub fn inclusions(&self) -> &[Inclusion] {
        &self.inclusions
    }

    /// The name and the text of each file, once, with the main file first. Text that the compiler supplies is left out.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut seen = std::collections::HashSet::new();
        let files = self.inclusions.iter().map(|inclusion| (&*inclusion.name, inclusion.file.text()));
        files.filter(move |&(name, _)| name != "<command line>" && seen.insert(name))
    }

    pub fn inclusion(&self, at: Loc) -> Option<&Inclusion> {
        self.index_of(at).map(|index| &self.inclusions[index])
    }

    fn index_of(&self, at: Loc) -> Option<usize> {
        let index = self.inclusions.partition_point(|inclusion| inclusion.start <= at.0).checked_sub(1)?;
        (at.0 <= self.inclusions[index].end()).then_some(index)
    }

    pub fn position(&self, at: Loc) -> Option<Position<'_>> {
        let inclusion = self.inclusion(at)?;
        let offset = at.0 - inclusion.start;
        let (line, line_start) = inclusion.file.line_of(offset);
        let earlier = inclusion.renumberings.partition_point(|renumbering| renumbering.after_line < line);
        let (file, line) = match inclusion.renumberings[..earlier].last() {
            Some(last) => (&last.name, last.number.saturating_add(line - last.after_line - 1)),
            None => (&inclusion.name, line + 1),
        };
        Some(Position { file, line, column: offset - line_start + 1 })
    }

    /// The text of a span, if it lies within one file.
    pub fn text(&self, span: Span) -> Option<&str> {
        let inclusion = self.inclusion(span.loc())?;
        let end = span.end.checked_sub(inclusion.start)?;
        inclusion.file.text().get((span.start - inclusion.start) as usize..end as usize)
    }
}
