//! The syntax of Direct3D's old effects framework, which means nothing to a shader and is skipped with a warning.

use chiaro_front::Tokens;
use chiaro_pp::TokenKind;

use crate::reader::Reader;
use crate::word::{Keyword, Word};

const OBJECT_TYPES: [&str; 19] = [
    "texture",
    "Texture",
    "BlendState",
    "DepthStencilState",
    "DepthStencilView",
    "RasterizerState",
    "RenderTargetView",
    "ComputeShader",
    "DomainShader",
    "GeometryShader",
    "HullShader",
    "PixelShader",
    "VertexShader",
    "pixelshader",
    "vertexshader",
    "pixelfragment",
    "vertexfragment",
    "stateblock",
    "stateblock_state",
];

impl Reader<'_> {
    /// Whether a technique or an effect object's declaration starts here.
    pub fn at_effect(&mut self) -> bool {
        let first = (self.here.cursor.index..).find(|&at| !matches!(self.word_at(at), Some(Word::Modifier(_))));
        let first = first.unwrap_or_default();
        let name = self.token_at(first).text;
        match self.word_at(first) {
            Some(Word::Keyword(keyword)) => keyword == Keyword::Effect,
            Some(Word::Name) if self.token_at(first + 1).kind == TokenKind::Word => {
                self.lookup(name, false).is_none() && OBJECT_TYPES.contains(&self.text(name))
            }
            _ => false,
        }
    }

    pub fn skip_effect(&mut self) {
        self.warn("effects-syntax", self.span(), "a declaration of the effects framework is ignored");
        let last = if self.keyword().is_some() { TokenKind::OpenBrace } else { TokenKind::Semicolon };
        while self.in_braces() {
            self.skip_effect_annotation();
            let kind = self.kind();
            self.skip_group();
            if kind == last {
                break;
            }
        }
    }

    /// Skips `< declarations; >`.
    #[inline(always)]
    pub fn skip_effect_annotation(&mut self) {
        if self.kind() == TokenKind::Less {
            self.skip_angles();
        }
    }

    #[cold]
    fn skip_angles(&mut self) {
        self.warn("effects-syntax", self.span(), "an effect annotation is ignored");
        let mut previous = self.advance().kind;
        while self.in_braces()
            && !(matches!(previous, TokenKind::Less | TokenKind::Semicolon) && self.eat(TokenKind::Greater))
        {
            previous = self.kind();
            self.skip_group();
        }
    }

    /// Skips a sampler's `{ states }` or `= sampler_state { states }`.
    pub fn skip_state_block(&mut self) {
        let is_named = self.word_at(self.here.cursor.index + 1) == Some(Word::Keyword(Keyword::SamplerState));
        if is_named && self.eat(TokenKind::Eq) {
            self.advance();
        }
        if self.kind() == TokenKind::OpenBrace {
            self.warn("effects-syntax", self.span(), "an effect state block is ignored");
            self.skip_group();
        }
    }
}
