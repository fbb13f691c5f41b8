//! The macros that declare structures. `struct Value: Layout { … }` makes two types with the same
//! members: one holds the fields' values, and the other their positions.

use super::field::Field;
use super::opcode::Opcode;

/// What a structure's declaration says.
pub trait Declared: Field {
    /// As the manuals have it.
    const NAME: &'static str;
    /// A command has one.
    const OPCODE: Option<Opcode>;

    /// 0 if the encoding lacks the structure.
    fn length(layout: &Self::Layout) -> usize;
}

/// A structure of one dword that commands load and store.
pub trait Register {
    const OFFSET: u32;
}

/// Declares fields that belong together. Brackets after the layout's name give it a length.
macro_rules! group {
    (
        $(#[$doc:meta])*
        struct $name:ident: $layout:ident $([$length:ident])? {
            $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $name {
            pub const ZERO: $name = $name { $($field: <$type as $crate::model::Field>::ZERO,)* };
        }

        #[doc(hidden)]
        #[derive(Clone, Copy)]
        pub struct $layout {
            $(pub(crate) $length: usize,)?
            $(pub(crate) $field: <$type as $crate::model::Field>::Layout,)*
        }

        impl $layout {
            pub(crate) const ABSENT: $layout = $layout {
                $($length: 0,)?
                $($field: <$type as $crate::model::Field>::ABSENT,)*
            };
        }

        #[allow(unused_variables, reason = "some commands have no fields")]
        impl $crate::model::Field for $name {
            type Layout = $layout;

            const ZERO: $name = $name::ZERO;
            const ABSENT: $layout = $layout::ABSENT;

            #[inline(always)]
            fn read(layout: &$layout, dwords: &[u32]) -> $name {
                $name { $($field: $crate::model::Field::read(&layout.$field, dwords),)* }
            }

            #[inline(always)]
            fn visit(
                &self,
                layout: &$layout,
                name: $crate::model::Name,
                visitor: &mut impl FnMut($crate::model::Leaf),
            ) {
                $(
                    let member = $crate::model::Name::Member(&name, stringify!($field));
                    $crate::model::Field::visit(&self.$field, &layout.$field, member, visitor);
                )*
            }
        }
    };
}

/// Declares structures, each with the manuals' name for it.
macro_rules! structures {
    (@one $(#[$doc:meta])* $name:ident $layout:ident $title:literal $opcode:expr, $fields:tt) => {
        $crate::model::group! {
            #[doc = concat!("`", $title, "`.")]
            $(#[$doc])*
            struct $name: $layout [dwords] $fields
        }

        impl $crate::model::Declared for $name {
            const NAME: &'static str = $title;
            const OPCODE: Option<$crate::model::Opcode> = $opcode;

            #[inline(always)]
            fn length(layout: &$layout) -> usize {
                layout.dwords
            }
        }
    };
    ($($(#[$doc:meta])* struct $name:ident: $layout:ident = ($title:literal) $fields:tt)*) => {
        $($crate::model::structures!(@one $(#[$doc])* $name $layout $title None, $fields);)*
    };
}

/// Declares commands, each with its name and its [`Opcode`].
macro_rules! commands {
    ($(
        $(#[$doc:meta])*
        struct $name:ident: $layout:ident = ($title:literal, $opcode:expr) $fields:tt
    )*) => {$(
        $crate::model::structures!(@one $(#[$doc])* $name $layout $title Some($opcode), $fields);
    )*};
}

/// Declares registers, each with its name and its offset.
macro_rules! registers {
    ($(
        $(#[$doc:meta])*
        struct $name:ident: $layout:ident = ($title:literal, $offset:literal) $fields:tt
    )*) => {$(
        $crate::model::structures!(@one $(#[$doc])* $name $layout $title None, $fields);

        impl $crate::model::Register for $name {
            const OFFSET: u32 = $offset;
        }
    )*};
}

/// Declares the named values of fields. They are not enums, because a batch may hold any bits.
macro_rules! codes {
    ($(
        $(#[$doc:meta])*
        struct $name:ident { $($(#[$code_doc:meta])* $code:ident = $value:literal,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub u32);

        impl $name {
            $($(#[$code_doc])* pub const $code: $name = $name($value);)*
        }

        impl $crate::model::Scalar for $name {
            const ZERO: $name = $name(0);

            #[inline(always)]
            fn to_bits(self) -> u64 {
                self.0.into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> $name {
                $name(bits as u32)
            }

            #[inline(always)]
            fn notation(self) -> $crate::model::Notation {
                match self {
                    $($name::$code => $crate::model::Notation::Code(stringify!($code)),)*
                    _ => $crate::model::Notation::Number,
                }
            }
        }
    )*};
}

pub(crate) use {codes, commands, group, registers, structures};
