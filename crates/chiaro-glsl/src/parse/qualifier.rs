//! Qualifiers, and the table of layout qualifiers.

use chiaro_front::Tokens;
use chiaro_ir::Value;
use chiaro_ir::module::{Foreign, ForeignDecoration};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};

use crate::interface::{image_format, stage_layout};
use crate::shader::Parser;
use crate::word::{Keyword, Qualifier as Q, Word};

#[derive(Clone, Default)]
pub struct Qualifiers {
    pub flags: Q,
    pub layout: Layout,
    pub decorations: Vec<ForeignDecoration>,
    /// The SPIR-V instruction that a function stands for.
    pub instruction: Option<Foreign>,
    /// The value of `heap_offset`, which need not be a constant.
    pub heap_offset: Option<Value>,
    pub span: Span,
}

/// The names of `layout(...)` in lower case, each with its value. A later one overrides an earlier.
#[derive(Clone, Default)]
pub struct Layout(pub Vec<(String, Option<u32>, Span)>);

impl Layout {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|item| item.0 == name)
    }

    pub fn value(&self, name: &str) -> Option<u32> {
        self.0.iter().rev().find(|item| item.0 == name)?.1
    }

    /// What the last of some alternatives means.
    pub fn last<T>(&self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(|item| meaning(&item.0))
    }
}

/// Whether a layout qualifier of variables and blocks has a value, and the storage that it suits.
fn variable_layout(name: &str) -> Option<(bool, Q)> {
    const VARYING: Q = Q::IN.union(Q::OUT);
    const BLOCK: Q = Q::UNIFORM.union(Q::BUFFER);
    Some(match name {
        "location" => (true, Q::STORAGE - Q::BUFFER - Q::SHARED),
        "component" => (true, VARYING),
        "index" | "xfb_buffer" | "xfb_offset" | "xfb_stride" | "stream" => (true, Q::OUT),
        "binding" | "set" => (true, BLOCK),
        "offset" | "align" => (true, BLOCK | Q::SHARED | Q::HEAP | Q::PER_TASK),
        "descriptor_heap" | "buffer_type" => (false, BLOCK),
        "descriptor_stride" => (true, BLOCK),
        "descriptor_size" | "heap_offset" => (true, Q::HEAP),
        "tile_attachmentqcom" => (false, Q::UNIFORM),
        "passthrough" => (false, Q::IN),
        "input_attachment_index" | "bank" | "member_offset" => (true, Q::UNIFORM),
        "buffer_reference_align" => (true, Q::BUFFER),
        "constant_id" => (true, Q::CONST),
        "std140" | "std430" | "scalar" | "row_major" | "column_major" => {
            (false, BLOCK | Q::SHARED | Q::HEAP | Q::PER_TASK)
        }
        "push_constant" => (false, Q::UNIFORM),
        "buffer_reference" | "shaderrecordext" => (false, Q::BUFFER),
        "origin_upper_left" | "pixel_center_integer" => (false, Q::IN),
        "override_coverage" | "viewport_relative" => (false, Q::OUT),
        "secondary_view_offset" => (true, Q::OUT),
        "depth_any" | "depth_greater" | "depth_less" | "depth_unchanged" => (false, Q::OUT),
        _ => (false, image_format(name).map(|_| Q::UNIFORM | Q::HEAP)?),
    })
}

impl Parser<'_, '_, '_> {
    pub fn at_qualifier(&self) -> bool {
        match self.word() {
            Some(Word::Qualifier(Q::NON_UNIFORM)) => self.kind_after(1) != TokenKind::OpenParen,
            word => matches!(word, Some(Word::Qualifier(_) | Word::Keyword(Keyword::Layout | Keyword::Spirv))),
        }
    }

    pub fn qualifiers(&mut self) -> Result<Qualifiers> {
        let mut all = Qualifiers { span: self.span(), ..Qualifiers::default() };
        while self.at_qualifier() {
            if self.keyword() == Some(Keyword::Spirv) {
                self.spirv_qualifier(&mut all)?;
                continue;
            }
            let (word, at) = (self.word(), self.advance().span);
            let Some(Word::Qualifier(new)) = word else {
                self.layout(&mut all)?;
                continue;
            };
            let rivals = [Q::STORAGE, Q::INTERPOLATION, Q::CENTROID | Q::SAMPLE | Q::PATCH]
                .into_iter()
                .find(|it| it.contains(new));
            let is_inout = (all.flags & Q::STORAGE | new) == Q::IN | Q::OUT && !all.flags.intersects(new);
            if all.flags.intersects(rivals.unwrap_or(new) - Q::MEMORY) && !is_inout {
                bail!(at, "'{}' repeats or contradicts an earlier qualifier", new.keyword());
            }
            all.flags |= new;
        }
        Ok(all)
    }

    fn layout(&mut self, qualifiers: &mut Qualifiers) -> Result<()> {
        self.expect(TokenKind::OpenParen)?;
        loop {
            let word = self.token();
            self.expect(TokenKind::Word).or_else(|_| bail!(word.span, "expected a layout qualifier"))?;
            let name = self.text(word.text).to_ascii_lowercase();
            let Some(has_value) =
                variable_layout(&name).map(|it| it.0).or_else(|| stage_layout(&name).map(|it| it.has_value))
            else {
                bail!(word.span, "the layout qualifier '{name}' is not supported");
            };
            let value = match self.eat(TokenKind::Eq) {
                true if name == "heap_offset" => {
                    qualifiers.heap_offset = Some(self.heap_offset()?);
                    Some(0)
                }
                is_given => is_given.then(|| self.natural_number()).transpose()?,
            };
            if has_value != value.is_some() {
                bail!(word.span, "'{name}' {} value", if has_value { "needs a" } else { "takes no" });
            }
            qualifiers.layout.0.push((name, value, word.span));
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::CloseParen);
            }
        }
    }

    /// Refuses the qualifiers that a kind of declaration cannot have. `storage` is its own, or its block's.
    pub fn allow_only(&self, qualifiers: &Qualifiers, allowed: Q, storage: Q, kind: &str) -> Result<()> {
        let refused = qualifiers.flags - allowed - Q::HINTS;
        if !refused.is_empty() {
            bail!(qualifiers.span, "{kind} cannot be '{}'", refused.keyword());
        }
        match qualifiers
            .layout
            .0
            .iter()
            .find(|item| variable_layout(&item.0).is_none_or(|it| !it.1.intersects(storage)))
        {
            Some((name, _, at)) => bail!(*at, "{kind} cannot have the layout qualifier '{name}'"),
            None => Ok(()),
        }
    }

    /// The names in any `[[...]]` at the cursor.
    pub fn attributes(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        while self.kind() == TokenKind::OpenBracket && self.kind_after(1) == TokenKind::OpenBracket {
            let inside = self.cursor().index..self.after_group(self.cursor().index);
            let words = inside.map(|index| self.token_at(index)).filter(|token| token.kind == TokenKind::Word);
            names.extend(words.map(|word| self.text(word.text).to_owned()));
            self.skip_group();
        }
        names
    }
}
