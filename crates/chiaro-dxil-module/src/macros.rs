/// An enum whose variants have numbers in the format and, optionally, spellings.
macro_rules! numbered {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$each:meta])* $variant:ident = $number:literal $(: $text:literal)?),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])*
        pub enum $name { $($(#[$each])* $variant = $number,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn from_number(number: u64) -> Option<$name> {
                match number {
                    $($number => Some($name::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => [$($text,)? stringify!($variant)][0],)* }
            }

            /// The variant with this spelling, in any letter case.
            pub fn from_name(name: &str) -> Option<$name> {
                $name::ALL.iter().copied().find(|variant| variant.name().eq_ignore_ascii_case(name))
            }
        }
    };
}

/// Typed 32-bit indices.
macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
/// Returns an error that has no source position.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error(format!($($message)*))) };
}
