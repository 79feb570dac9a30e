//! HLSL's notation for root signatures. Its words may be in any letter case.

use super::*;

type Parsed<T> = std::result::Result<T, String>;
pub(super) type Names = &'static [(&'static str, u32)];

pub(super) const ROOT_FLAGS: Names = &[
    ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 1),
    ("DENY_VERTEX_SHADER_ROOT_ACCESS", 2),
    ("DENY_HULL_SHADER_ROOT_ACCESS", 4),
    ("DENY_DOMAIN_SHADER_ROOT_ACCESS", 8),
    ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", 0x10),
    ("DENY_PIXEL_SHADER_ROOT_ACCESS", 0x20),
    ("ALLOW_STREAM_OUTPUT", 0x40),
    ("LOCAL_ROOT_SIGNATURE", LOCAL),
    ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", 0x100),
    ("DENY_MESH_SHADER_ROOT_ACCESS", 0x200),
    ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
    ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
];
/// A root descriptor takes only the first three.
pub(super) const RANGE_FLAGS: Names = &[
    ("DATA_VOLATILE", 2),
    ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 4),
    ("DATA_STATIC", 8),
    ("DESCRIPTORS_VOLATILE", 1),
    ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x10000),
];
pub(super) const FILTERS: Names = &[
    ("MIN_MAG_MIP_POINT", 0),
    ("MIN_MAG_POINT_MIP_LINEAR", 1),
    ("MIN_POINT_MAG_LINEAR_MIP_POINT", 4),
    ("MIN_POINT_MAG_MIP_LINEAR", 5),
    ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
    ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
    ("MIN_MAG_LINEAR_MIP_POINT", 0x14),
    ("MIN_MAG_MIP_LINEAR", 0x15),
    ("ANISOTROPIC", 0x55),
];
pub(super) const REDUCTIONS: Names =
    &[("FILTER_", 0), ("FILTER_COMPARISON_", 0x80), ("FILTER_MINIMUM_", 0x100), ("FILTER_MAXIMUM_", 0x180)];
pub(super) const ADDRESS_MODES: Names = &[("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5)];
pub(super) const COMPARISONS: Names = &[
    ("NEVER", 1),
    ("LESS", 2),
    ("EQUAL", 3),
    ("LESS_EQUAL", 4),
    ("GREATER", 5),
    ("NOT_EQUAL", 6),
    ("GREATER_EQUAL", 7),
    ("ALWAYS", 8),
];
pub(super) const BORDERS: Names = &[
    ("TRANSPARENT_BLACK", 0),
    ("OPAQUE_BLACK", 1),
    ("OPAQUE_WHITE", 2),
    ("OPAQUE_BLACK_UINT", 3),
    ("OPAQUE_WHITE_UINT", 4),
];
pub(super) const CLASSES: [&str; 4] = ["SRV", "UAV", "CBV", "Sampler"];

pub(super) fn parse(text: &str, version: RootSignatureVersion, usage: RootSignatureUse) -> Parsed<RootSignature> {
    let (mut parser, mut flags) = (Parser { word: "", rest: text, version }, None);
    parser.next();
    let mut signature = RootSignature { version, ..RootSignature::default() };
    while !parser.word.is_empty() {
        let word = parser.next();
        parser.expect("(").map_err(|_| unexpected("a root parameter", word))?;
        match (&*word.to_ascii_lowercase(), class_named(word)) {
            ("rootflags", _) => {
                if flags.replace(parser.flags(ROOT_FLAGS, "a root flag")?).is_some() {
                    return Err("`RootFlags` is given twice".into());
                }
                parser.expect(")")?;
            }
            ("rootconstants", _) => signature.parameters.push(parser.constants()?),
            ("descriptortable", _) => signature.parameters.push(parser.table()?),
            ("staticsampler", _) => signature.samplers.push(parser.sampler()?),
            (_, Some(class)) if class != ResourceClass::Sampler => signature.parameters.push(parser.descriptor(class)?),
            _ => return Err(unexpected("a root parameter", word)),
        }
        if !parser.word.is_empty() {
            parser.expect(",")?;
        }
    }
    signature.flags = flags.unwrap_or(0) | if usage == RootSignatureUse::Local { LOCAL } else { 0 };
    if usage == RootSignatureUse::Global && signature.flags & LOCAL != 0 {
        return Err("a global root signature cannot have the flag `LOCAL_ROOT_SIGNATURE`".into());
    }
    Ok(signature)
}

fn unexpected(wanted: &str, found: &str) -> String {
    if found.is_empty() {
        format!("expected {wanted}, but the text ends")
    } else {
        format!("expected {wanted}, found `{found}`")
    }
}

fn class_named(word: &str) -> Option<ResourceClass> {
    CLASSES.iter().position(|name| name.eq_ignore_ascii_case(word)).map(|at| ResourceClass::ALL[at])
}

fn after<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    word.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn look_up(word: &str, prefix: &str, names: Names) -> Option<u32> {
    let rest = after(word, prefix)?;
    names.iter().find(|name| name.0.eq_ignore_ascii_case(rest)).map(|name| name.1)
}

struct Parser<'a> {
    /// The word that comes next, which is empty at the end.
    word: &'a str,
    rest: &'a str,
    version: RootSignatureVersion,
}

/// Reads the value of a setting, given in lower case, and tells whether it is one that belongs there.
type Setting<'s, 'a> = &'s mut dyn FnMut(&mut Parser<'a>, &str) -> Parsed<bool>;

impl<'a> Parser<'a> {
    fn next(&mut self) -> &'a str {
        let rest = self.rest.trim_ascii_start();
        let ends_word = |byte: u8| matches!(byte, b'(' | b')' | b',' | b'=' | b'|') || byte.is_ascii_whitespace();
        let (word, rest) = rest.split_at(rest.bytes().position(ends_word).map_or(rest.len(), |end| end.max(1)));
        self.rest = rest;
        std::mem::replace(&mut self.word, word)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.word.eq_ignore_ascii_case(word) && !self.next().is_empty()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(unexpected(&format!("`{word}`"), self.word)) }
    }

    fn value<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let word = self.next();
        read(word).ok_or_else(|| unexpected(what, word))
    }

    fn number(&mut self) -> Parsed<u32> {
        self.value("a whole number below 2^32", |word| word.parse().ok())
    }

    fn float(&mut self) -> Parsed<u32> {
        let read = |word: &str| word.strip_suffix(['f', 'F']).unwrap_or(word).parse::<f64>().ok();
        self.value("a number", |word| {
            read(word).filter(|it| it.abs() <= f32::MAX.into()).map(|it| (it as f32).to_bits())
        })
    }

    fn flags(&mut self, names: Names, what: &str) -> Parsed<u32> {
        if self.eat("0") {
            return Ok(0);
        }
        let mut flags = self.value(what, |word| look_up(word, "", names))?;
        while self.eat("|") {
            flags |= self.value(what, |word| look_up(word, "", names))?;
        }
        Ok(flags)
    }

    fn descriptor_flags(&mut self, names: Names) -> Parsed<u32> {
        match self.version {
            RootSignatureVersion::V1_0 => Err("descriptor flags need version 1.1".into()),
            RootSignatureVersion::V1_1 => self.flags(names, "a descriptor flag"),
        }
    }

    fn visibility(&mut self) -> Parsed<Visibility> {
        self.value("a visibility", |word| Visibility::from_name(after(word, "SHADER_VISIBILITY_")?))
    }

    /// Reads a register, a space and other settings, in any order, up to the closing parenthesis.
    fn binding(&mut self, class: ResourceClass, other: Setting<'_, 'a>) -> Parsed<Range> {
        let (mut register, mut space, mut seen) = (None, 0, Vec::new());
        loop {
            let word = self.next();
            let key = if self.eat("=") { word.to_ascii_lowercase() } else { String::new() };
            if key.is_empty() {
                register = word.strip_prefix(class.letter()).and_then(|digits| digits.parse().ok());
                register.ok_or_else(|| unexpected(&format!("a setting or a `{}` register", class.letter()), word))?;
            } else if key == "space" {
                space = self.number()?;
            } else if !other(self, &key)? {
                return Err(format!("`{word}` is not a setting of this parameter"));
            }
            if seen.contains(&key) {
                return Err(format!("`{word}` repeats a setting"));
            }
            seen.push(key);
            if !self.eat(",") {
                self.expect(")")?;
                let register = register.ok_or_else(|| format!("a `{}` register is missing", class.letter()))?;
                return Ok(Range::one(class, register, space));
            }
        }
    }

    /// A binding that has a visibility of its own.
    fn visible(&mut self, class: ResourceClass, other: Setting<'_, 'a>) -> Parsed<(Visibility, Range)> {
        let mut visibility = Visibility::All;
        let range = self.binding(class, &mut |parser, key| match key {
            "visibility" => parser.visibility().map(|it| visibility = it).map(|()| true),
            _ => other(parser, key),
        })?;
        Ok((visibility, range))
    }

    fn constants(&mut self) -> Parsed<(Visibility, Parameter)> {
        let mut count = None;
        let (visibility, range) = self.visible(ResourceClass::CBuffer, &mut |parser, key| {
            Ok(key == "num32bitconstants" && count.replace(parser.number()?).is_none())
        })?;
        Ok((visibility, Parameter::Constants(range, count.ok_or("`RootConstants` needs `num32BitConstants`")?)))
    }

    fn descriptor(&mut self, class: ResourceClass) -> Parsed<(Visibility, Parameter)> {
        let mut flags = None;
        let (visibility, range) = self.visible(class, &mut |parser, key| {
            Ok(key == "flags" && flags.replace(parser.descriptor_flags(&RANGE_FLAGS[..3])?).is_none())
        })?;
        Ok((visibility, Parameter::Descriptor(Range { flags: flags.unwrap_or(0), ..range })))
    }

    fn table(&mut self) -> Parsed<(Visibility, Parameter)> {
        let (mut visibility, mut ranges) = (None, Vec::new());
        loop {
            if self.eat("visibility") {
                self.expect("=")?;
                if visibility.replace(self.visibility()?).is_some() {
                    return Err("`visibility` repeats a setting".into());
                }
            } else {
                let class = self.value("a descriptor range", class_named)?;
                self.expect("(")?;
                ranges.push(self.range(class)?);
            }
            if !self.eat(",") {
                self.expect(")")?;
                return Ok((visibility.unwrap_or(Visibility::All), Parameter::Table(ranges)));
            }
        }
    }

    fn range(&mut self, class: ResourceClass) -> Parsed<Range> {
        let (mut count, mut flags, mut offset) = (1, 0, UNBOUNDED);
        let range = self.binding(class, &mut |parser, key| {
            match key {
                "numdescriptors" => count = if parser.eat("unbounded") { UNBOUNDED } else { parser.number()? },
                "offset" => {
                    offset = if parser.eat("DESCRIPTOR_RANGE_OFFSET_APPEND") { UNBOUNDED } else { parser.number()? }
                }
                "flags" => flags = parser.descriptor_flags(RANGE_FLAGS)?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(Range { count, flags, offset, ..range })
    }

    fn sampler(&mut self) -> Parsed<(Visibility, StaticSampler)> {
        let mut state = [0x55, 1, 1, 1, 0, 16, 4, 2, 0, f32::MAX.to_bits()];
        let filter =
            |word: &str| REDUCTIONS.iter().find_map(|&(prefix, bits)| Some(look_up(word, prefix, FILTERS)? | bits));
        let (visibility, range) = self.visible(ResourceClass::Sampler, &mut |parser, key| {
            let mut named = |what, prefix, names| parser.value(what, |word| look_up(word, prefix, names));
            let (index, value) = match key {
                "addressu" => (1, named("an address mode", "TEXTURE_ADDRESS_", ADDRESS_MODES)),
                "addressv" => (2, named("an address mode", "TEXTURE_ADDRESS_", ADDRESS_MODES)),
                "addressw" => (3, named("an address mode", "TEXTURE_ADDRESS_", ADDRESS_MODES)),
                "comparisonfunc" => (6, named("a comparison", "COMPARISON_", COMPARISONS)),
                "bordercolor" => (7, named("a border colour", "STATIC_BORDER_COLOR_", BORDERS)),
                "filter" => (0, parser.value("a filter", filter)),
                "miplodbias" => (4, parser.float()),
                "maxanisotropy" => (5, parser.number()),
                "minlod" => (8, parser.float()),
                "maxlod" => (9, parser.float()),
                _ => return Ok(false),
            };
            state[index] = value?;
            Ok(true)
        })?;
        Ok((visibility, StaticSampler { state, range }))
    }
}
