//! Enums whose variants have names in a text form.

/// Declares an enum with `ALL`, `name` and `from_name`. Variants that are written as
/// `Variant = 3 "name"` also have that number, and then the enum has `from_code`.
#[macro_export]
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $crate::named_enum!(@declare $(#[$meta])* $name { $($(#[$doc])* $variant [] $text,)* });
    };
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal $text:literal,)* }
    ) => {
        $crate::named_enum!(
            @declare $(#[$meta])* $name { $($(#[$doc])* $variant [$code] $text,)* }
        );

        impl $name {
            pub const fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
    (
        @declare $(#[$meta:meta])* $name:ident {
            $($(#[$doc:meta])* $variant:ident [$($code:literal)?] $text:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$doc])* $variant $(= $code)?,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }
        }
    };
}
