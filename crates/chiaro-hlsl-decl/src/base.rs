//! HLSL's scalar types.

use chiaro_ir::Scalar;

macro_rules! bases {
    ($($(#[$doc:meta])* $name:ident $spelling:literal $scalar:ident $rank:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Base { $($(#[$doc])* $name,)* }

        impl Base {
            pub const ALL: &'static [Base] = &[$(Base::$name,)*];

            pub fn name(self) -> &'static str {
                [$($spelling,)*][self as usize]
            }

            /// Its IR scalar, before the choice of native 16-bit types is applied.
            const fn native(self) -> Scalar {
                match self { $(Base::$name => Scalar::$scalar,)* }
            }

            /// Among integers, or among floats, the higher rank wins in arithmetic.
            pub const fn rank(self) -> u32 {
                match self { $(Base::$name => $rank,)* }
            }
        }
    };
}

bases! {
    Bool "bool" Bool 0;
    /// An integer literal with no suffix, which takes the type of what it meets.
    LiteralInt "literal int" I64 0;
    Min12Int "min12int" MinI16 12;
    Min16Int "min16int" MinI16 15;
    Min16Uint "min16uint" MinU16 15;
    Int16 "int16_t" I16 16;
    Uint16 "uint16_t" U16 16;
    Int "int" I32 32;
    Uint "uint" U32 32;
    Int8Packed "int8_t4_packed" U32 32;
    Uint8Packed "uint8_t4_packed" U32 32;
    Int64 "int64_t" I64 64;
    Uint64 "uint64_t" U64 64;
    LiteralFloat "literal float" F64 0;
    Min10Float "min10float" MinF16 10;
    Min16Float "min16float" MinF16 15;
    /// Always a type of its own, but 32 bits wide unless 16-bit types are native.
    Half "half" F16 16;
    Float "float" F32 32;
    Double "double" F64 64;
}

impl Base {
    /// With native 16-bit types, the minimum-precision types are those, though overloads still tell them apart.
    pub const fn scalar(self, native_16bit: bool) -> Scalar {
        match (self.native(), native_16bit) {
            (Scalar::F16, false) => Scalar::F32,
            (Scalar::MinF16, true) => Scalar::F16,
            (Scalar::MinI16, true) => Scalar::I16,
            (Scalar::MinU16, true) => Scalar::U16,
            (scalar, _) => scalar,
        }
    }

    pub const fn is_float(self) -> bool {
        self.native().is_float()
    }

    /// Whether it is an integer other than `bool`.
    pub const fn is_int(self) -> bool {
        self.native().is_int()
    }

    pub const fn is_unsigned(self) -> bool {
        self.is_int() && !self.native().is_signed()
    }

    pub const fn is_literal(self) -> bool {
        matches!(self, Base::LiteralInt | Base::LiteralFloat)
    }

    /// What a literal becomes when nothing decides. Other types give themselves.
    pub const fn concrete(self) -> Base {
        match self {
            Base::LiteralInt => Base::Int,
            Base::LiteralFloat => Base::Float,
            other => other,
        }
    }

    /// The unsigned integer of an integer's width.
    pub const fn to_unsigned(self) -> Base {
        match self {
            Base::Min12Int | Base::Min16Int => Base::Min16Uint,
            Base::Int16 => Base::Uint16,
            Base::Int | Base::LiteralInt | Base::Int8Packed | Base::Uint8Packed => Base::Uint,
            Base::Int64 => Base::Uint64,
            other => other,
        }
    }

    /// The type in which two operands meet.
    #[inline]
    pub fn common(self, other: Base) -> Base {
        const COUNT: usize = Base::ALL.len();
        static TABLE: [[Base; COUNT]; COUNT] = {
            let (mut table, mut index) = ([[Base::Bool; _]; _], 0);
            while index < COUNT * COUNT {
                table[index / COUNT][index % COUNT] = Base::ALL[index / COUNT].meet(Base::ALL[index % COUNT]);
                index += 1;
            }
            table
        };
        TABLE[self as usize][other as usize]
    }

    const fn meet(self, other: Base) -> Base {
        match (self.is_float(), other.is_float()) {
            _ if self as u8 == other as u8 => self,
            _ if self.is_literal() && other.is_literal() => Base::LiteralFloat,
            (true, false) => self.concrete(),
            (false, true) => other.concrete(),
            _ => {
                let wins = self.rank() > other.rank() || self.rank() == other.rank() && self as u8 > other as u8;
                let wider = if wins { self } else { other }.concrete();
                if self.is_unsigned() || other.is_unsigned() { wider.to_unsigned() } else { wider }
            }
        }
    }
}
